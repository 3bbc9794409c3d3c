export const statusText = (route: string, _c?: unknown): string => route;
