// Forwards bytes both ways and reads none of them. Usage: node pipe-server.mjs PORT UPSTREAM_ORIGIN
import { createServer } from "node:http";
import { Pool } from "undici";

const upstream = new Pool(process.argv[3]);

function forward({ method, url: path }, body, response) {
  upstream.dispatch(
    { method, path, body, headers: { "content-type": "application/json" } },
    {
      onRequestStart() {},
      onResponseStart: (_, status, headers) => response.writeHead(status, { "content-type": headers["content-type"] }),
      onResponseData: (_, chunk) => response.write(chunk),
      onResponseEnd: () => response.end(),
      onResponseError: () => response.destroy(),
    },
  );
}

createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  if (request.url === "/healthz") return response.end();
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk)).on("end", () => forward(request, Buffer.concat(chunks), response));
}).listen(Number(process.argv[2]), "127.0.0.1");
