// Tensor files, built without the engine's help.

const bytesOf = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);

export function npy(descr, shape, array) {
  const text = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${shape.join(", ")},), }`.padEnd(117);
  return Buffer.concat([Buffer.from("\x93NUMPY\x01\0\x76\0", "latin1"), Buffer.from(`${text}\n`), bytesOf(array)]);
}

/** `tensors` holds a type, a shape and a typed array under each name. */
export function safetensors(tensors) {
  let end = 0;
  const entries = Object.entries(tensors).map(([name, [dtype, shape, array]]) => {
    end += array.byteLength;
    return [name, { dtype, shape, data_offsets: [end - array.byteLength, end] }];
  });
  const json = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
  const arrays = Object.values(tensors).map(([, , array]) => bytesOf(array));
  return Buffer.concat([bytesOf(BigUint64Array.of(BigInt(json.length))), json, ...arrays]);
}
