import { readFileSync } from "node:fs";
import vue from "@vitejs/plugin-vue";

const { SERVICE, CERT, KEY } = process.env;

export default {
  plugins: [vue()],
  // Vite would reload the page if it discovered one of these dependencies after starting.
  optimizeDeps: { include: ["react", "react-dom/client", "vue", "rednines"] },
  server: {
    host: "127.0.0.1",
    strictPort: true,
    // With a certificate, Vite speaks HTTP/2.
    https: CERT && { cert: readFileSync(CERT), key: readFileSync(KEY) },
    proxy: { "/api": { target: SERVICE, rewrite: (path) => path.slice("/api".length) } },
  },
};
