// t`Run ${run}` looks up "Run {0}" in Django's catalogue, which only pages in other languages load.
const pieces = (parts, values) => {
  const english = parts.reduce((text, part, at) => `${text}{${at - 1}}${part}`);
  return (globalThis.gettext?.(english) ?? english).split(/\{(\d+)\}/).map((piece, at) => (at % 2 ? values[piece] : piece));
};

/** With an element among the values, it gives a list to append. */
export const t = (parts, ...values) => (values.some((value) => value instanceof Node) ? pieces(parts, values) : pieces(parts, values).join(""));
