// crypto.randomUUID is missing on plain-http origins; getRandomValues is everywhere.

const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const randomBytes = () => crypto.getRandomValues(new Uint8Array(16));

export const entropy = () => hex(randomBytes());

export function uuid() {
  const bytes = randomBytes();
  bytes[6] = 0x40 | (bytes[6] & 0x0f);
  bytes[8] = 0x80 | (bytes[8] & 0x3f);
  return hex(bytes).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}
