// The browser's database, with transactions that can be awaited.
//
// It is JupyterLite's own, so work that any version of the site has stored is found. "files" holds
// each file under its path, and "checkpoints" is JupyterLite's too. versions.js has the other two.

const STORES = ["files", "checkpoints", "versions", "versionFiles"];

let databaseName, connection;

/** `name` is a promise, which ends when JupyterLite has finished opening the database. */
export function useDatabase(name) {
  databaseName = name;
}

/** The result of a request to the database. */
export function result(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function connect(version) {
  const missing = (database) => STORES.filter((store) => !database.objectStoreNames.contains(store));
  const request = indexedDB.open(await databaseName, version);
  request.onupgradeneeded = () => missing(request.result).forEach((store) => request.result.createObjectStore(store));
  const database = await result(request);
  if (missing(database).length) {
    database.close();
    return connect(database.version + 1);
  }
  database.onversionchange = database.onclose = () => {
    database.close();
    connection = undefined;
  };
  return database;
}

/**
 * Give `action` the stores, by name. All of its writes are made or none, even if the page is
 * killed, and no other tab writes in between. It may await nothing but the database.
 */
export async function transaction(mode, action) {
  connection ??= connect().catch((error) => {
    connection = undefined;
    throw error;
  });
  const current = (await connection).transaction(STORES, mode, { durability: "strict" });
  const ended = new Promise((resolve) => (current.oncomplete = current.onabort = resolve));
  let value;
  try {
    value = await action(Object.fromEntries(STORES.map((store) => [store, current.objectStore(store)])));
  } catch (error) {
    if (!current.error) current.abort();
    throw current.error ?? error;
  }
  if ((await ended).type === "abort") throw current.error ?? new Error("the browser gave no reason");
  return value;
}
