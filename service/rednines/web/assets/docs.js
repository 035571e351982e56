// The contract's first server is that of `make run`. This page calls the service that sent it.
const spec = await (await fetch("openapi.json")).json();
spec.servers = [{ url: new URL(".", location).href.slice(0, -1) }];
SwaggerUIBundle({ spec, dom_id: "#docs", validatorUrl: null, deepLinking: true });
