// The one Streamlit component. It loads the module that `data.module` names, mounts it once, and passes on new data.
// A module exports mount(host, context) and returns {update(content), destroy()}.

/** A 16-bit float from its bits. Not every browser has Float16Array yet. */
function half(bits) {
  const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  const size = exponent === 31 ? NaN : exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14;
  return bits >> 15 ? -size : size;
}

/** The reverse of `_packed` in browser.py. */
export function unpack(bytes) {
  const { buffer } = new Uint8Array(bytes); // a copy, which starts at a multiple of four bytes
  const length = new DataView(buffer).getUint32(0, true);
  const part = (Kind, [from, to]) => new Kind(buffer, 4 + length + from * Kind.BYTES_PER_ELEMENT, to - from);
  return JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)), (_, value) => {
    if (value?.float16) return Float32Array.from(part(Uint16Array, value.float16), half);
    return value?.float32 ? part(Float32Array, value.float32).slice() : value;
  });
}

export default function ({ data: bytes, parentElement, setTriggerValue }) {
  const data = unpack(bytes);
  const slot = (parentElement.quadlab ??= { host: parentElement.appendChild(document.createElement("div")) });
  const address = (path) => new URL(path, document.baseURI).href;
  slot.send = (message) => setTriggerValue("message", message);
  slot.content = data.content;
  slot.view ??= import(address(`${data.base}${data.module}.js`)).then((module) =>
    module.mount(slot.host, {
      colours: data.colours,
      plotly: address(data.plotly),
      vega: address(data.vega),
      send: (message) => slot.send(message),
    }),
  );
  slot.view
    .then((view) => slot.content === data.content && view.update(data.content))
    .catch((error) => {
      slot.host.role = "alert";
      slot.host.textContent = "This picture could not be drawn. Reloading the page should bring it back.";
      throw error;
    });
  return () => {
    slot.view.then((view) => view.destroy());
    slot.host.remove();
    delete parentElement.quadlab;
  };
}
