/** What Fastify gives an admin route: any id in its path, and its body unparsed. */
export type AdminRoute = { Params: { id: string }; Body?: Buffer };
