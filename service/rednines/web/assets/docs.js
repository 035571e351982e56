// The contract names the server of `make run`. Replace it with the one that served this page.
const spec = await (await fetch("openapi.json")).json();
spec.servers = [{ url: new URL(".", location).href.slice(0, -1) }];
SwaggerUIBundle({ spec, dom_id: "#docs", validatorUrl: null, deepLinking: true });
