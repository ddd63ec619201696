// Serves published pages from the KV mirror. Whenever KV cannot vouch for a page the origin answers,
// so this Worker never says "not found" itself. caching/edge/kv.py spells the same keys.

const PAGE_PATH = /^\/api\/v1\/deliver\/page\/([a-z0-9][a-z0-9_-]{0,63})\/(.+)$/;
const MIRRORED_QUERY = /^(?:\?locale=([A-Za-z0-9-]{2,32}))?$/;
const READ_JSON = { type: "json", cacheTtl: 30 };

export default {
  async fetch(request, env, ctx) {
    // A malformed slug, or trouble with KV, is the origin's to answer.
    const response = await mirrored(request, env.PAGES, ctx).catch((error) => console.warn(String(error)));
    return response ?? fetch(request, { redirect: "manual" });
  },
};

async function mirrored(request, kv, ctx) {
  const address = addressOf(request);
  if (!address) return null;
  const copy = await caches.default.match(address.url);
  const about = copy && JSON.parse(copy.headers.get("X-Lumi-Copy"));
  if (about && now() < about.staleUntil) {
    const stale = now() >= about.freshUntil;
    if (stale) ctx.waitUntil(revalidate(kv, address, about));
    return answer(request, copy.body, about, stale ? "kv-stale" : "kv-hit");
  }
  const page = await read(kv, await lookUp(kv, address));
  if (!page) return null;
  ctx.waitUntil(keep(address, page));
  return answer(request, page.body, page.about, "kv");
}

function addressOf(request) {
  if (!["GET", "HEAD"].includes(request.method) || request.headers.has("Authorization")) return null;
  const { origin, pathname, search } = new URL(request.url);
  const path = PAGE_PATH.exec(pathname);
  const query = MIRRORED_QUERY.exec(search);
  if (!path || !query) return null;
  return {
    site: path[1],
    slug: decodeURIComponent(path[2]).normalize("NFC"),
    locale: query[1] ?? "",
    // Not the page's own URL, under which the zone's cache holds the origin's answer.
    url: `${origin}/.lumibase-kv${pathname}${search}`,
  };
}

// The page's pointer and how long a copy of it may live, or null unless the site's record vouches for it.
async function lookUp(kv, { site, slug, locale }) {
  const [record, pointer] = await Promise.all([
    kv.get(`site:${site}`, READ_JSON),
    kv.get(`page:${site}:${locale}:${await digest(slug)}`, READ_JSON),
  ]);
  if (!record || !pointer || pointer.gone || pointer.epoch !== record.epoch) return null;
  if (now() < record.from || now() >= record.until) return null;
  const freshUntil = Math.min(now() + record.lifetime, record.until);
  return { ...pointer, freshUntil, staleUntil: Math.min(freshUntil + record.stale, record.until) };
}

// A pointer can arrive before its content.
async function read(kv, about) {
  const body = about && (await kv.get(about.key, "arrayBuffer"));
  return body && { body, about };
}

async function revalidate(kv, address, held) {
  const about = await lookUp(kv, address);
  if (about?.key !== held.key) await caches.default.delete(address.url);
  const page = await read(kv, about);
  if (page) await keep(address, page);
}

function keep(address, { body, about }) {
  const headers = {
    "Cache-Control": `max-age=${Math.ceil(about.staleUntil - now())}`,
    "Cache-Tag": about.tags,
    "X-Lumi-Copy": JSON.stringify(about),
  };
  return caches.default.put(address.url, new Response(body, { headers }));
}

function answer(request, body, about, layer) {
  const headers = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Expose-Headers": "ETag, Retry-After, X-Lumi-Cache",
    "Cache-Control": `public, max-age=0, s-maxage=${Math.max(0, Math.floor(about.freshUntil - now()))}`,
    "Cache-Tag": about.tags,
    "Content-Type": "application/json",
    ETag: about.etag,
    Vary: "Authorization",
    "X-Content-Type-Options": "nosniff",
    "X-Lumi-Cache": layer,
  };
  const known = request.headers.get("If-None-Match") ?? "";
  if (known === "*" || known.includes(about.etag)) return new Response(null, { status: 304, headers });
  return new Response(request.method === "HEAD" ? null : body, { headers });
}

async function digest(text) {
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));
  return Array.from(bytes.slice(0, 16), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function now() {
  return Date.now() / 1000;
}
