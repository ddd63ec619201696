// Runs the shipped Worker before an origin that only says what it was asked. The control port fills its KV.
import { fileURLToPath } from "node:url";
import { Miniflare, Response } from "miniflare";

const [port, controlPort, compatibilityDate, binding] = process.argv.slice(2);
const folder = fileURLToPath(new URL("../../caching/edge/worker/", import.meta.url));

const control = `export default {
  async fetch(request, env) {
    for (const [key, value] of Object.entries(await request.json())) {
      await (value === null ? env.KV.delete(key) : env.KV.put(key, value));
    }
    return new Response("stored");
  },
};`;

const miniflare = new Miniflare({
  // Otherwise Miniflare asks Cloudflare for sample request data.
  cf: false,
  host: "127.0.0.1",
  port: Number(port),
  workers: [
    {
      name: "pages",
      modules: [{ type: "ESModule", path: `${folder}worker.js` }],
      modulesRoot: folder,
      compatibilityDate,
      kvNamespaces: { [binding]: "pages" },
      outboundService: (request) =>
        new Response("from the origin", {
          headers: { "X-Asked": `${request.method} ${request.url}`, "X-Key": request.headers.get("Authorization") ?? "" },
        }),
    },
    {
      name: "control",
      modules: true,
      script: control,
      compatibilityDate,
      kvNamespaces: { KV: "pages" },
      unsafeDirectSockets: [{ host: "127.0.0.1", port: Number(controlPort) }],
    },
  ],
});
await miniflare.ready;
