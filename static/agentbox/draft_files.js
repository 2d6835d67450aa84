// Stores the attachments of drafts in the browser's database, since session storage holds only text.

// Closing a tab deletes its drafts but not their files, so the files expire.
const KEEP_MS = 7 * 24 * 3600 * 1000;
const done = (request) => new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: () => reject(request.error) }));
let opening;

async function store() {
  opening ??= done(Object.assign(indexedDB.open("drafts"), { onupgradeneeded: ({ target }) => target.result.createObjectStore("files") }));
  return (await opening).transaction("files", "readwrite").objectStore("files");
}

// Returns the key of the files, which is the time, or undefined if there are none.
export function storeFiles(files, replacedKey) {
  const key = files.length ? Date.now() + Math.random() : undefined;
  store().then((kept) => {
    kept.delete(IDBKeyRange.upperBound(Date.now() - KEEP_MS));
    if (replacedKey) kept.delete(replacedKey);
    if (key) kept.put(files, key);
  });
  return key;
}

export async function storedFiles(key) {
  const list = new DataTransfer();
  for (const file of (await done((await store()).get(key))) ?? []) list.items.add(file);
  return list.files;
}
