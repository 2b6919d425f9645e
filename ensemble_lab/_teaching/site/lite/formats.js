// Paths, and the three formats in which Jupyter holds a file's content: json, text and base64.

export const baseName = (path) => path.split("/").at(-1);
export const folderOf = (path) => path.split("/").slice(0, -1).join("/");
export const isInside = (path, folder) => folder === "" || path.startsWith(`${folder}/`);
export const isNotebookPath = (path) => /\.ipynb$/i.test(path);
export const holdsNotebook = (file) => Array.isArray(file?.content?.cells);

export function bytesOf({ format, content }) {
  if (format !== "base64") return new TextEncoder().encode(format === "json" ? JSON.stringify(content) : content);
  const letters = atob(content);
  const bytes = new Uint8Array(letters.length);
  for (let index = 0; index < bytes.length; index += 1) bytes[index] = letters.charCodeAt(index);
  return bytes;
}

export function inFormat(file, format) {
  if (file.format === format) return file;
  const bytes = bytesOf(file);
  if (format === "base64") {
    return { ...file, format, content: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) };
  }
  const text = new TextDecoder().decode(bytes);
  return { ...file, format, content: format === "json" ? JSON.parse(text) : text };
}

/** A notebook as json, however it was written. Anything else is left as it is. */
export function parsed(path, file) {
  if (!isNotebookPath(path)) return file;
  try {
    return inFormat(file, "json");
  } catch {
    return file;
  }
}

/** What a person wrote in these cells. Outputs are left out, since running the cells remakes them. */
export function textOfCells(cells) {
  const texts = cells.map((cell) => {
    const pictures = Object.entries(cell?.attachments ?? {}).map(
      ([name, data]) => `\n[picture ${name}, ${Object.values(data ?? {}).flat().join("").length} bytes]`,
    );
    const source = [cell?.source ?? ""].flat().join("") + pictures.join("");
    return source && `[${cell.cell_type}]\n${source}\n\n`;
  });
  return withUnixLines(texts.join(""));
}

export const withUnixLines = (text) => text.replace(/\r\n?/g, "\n");

/** Two files hold the same work if this is the same. */
export function textOf(file) {
  return holdsNotebook(file) ? textOfCells(file.content.cells) : withUnixLines(inFormat(file, "text").content);
}

/** The file without what only this browser knows about it. See files.js. */
export const contentAlone = ({ format, content }) => ({ format, content });

export function withoutOutputs(file) {
  if (!holdsNotebook(file)) return file;
  const cleared = (cell) => (cell?.outputs ? { ...cell, outputs: [], execution_count: null } : cell);
  return { ...file, content: { ...file.content, cells: file.content.cells.map(cleared) } };
}
