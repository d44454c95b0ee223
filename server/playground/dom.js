// Describes elements as plain objects, and makes the page agree with such a description. Elements
// that are already right stay, with their focus and caret. Strings become text, never markup.

/**
 * @typedef {Record<string, any>} Properties Attributes, which are left out if false or undefined;
 *   `on...` handlers; and `style`, `value` and `checked`.
 * @typedef {{tag: string, properties: Properties, children: Child[]}} Description
 * @typedef {Description | string | false | undefined} Child An absent one still holds its place,
 *   so that those after it are matched with the same elements when it comes and goes.
 */

/** @type {WeakMap<Node, Description>} What each element was last made to agree with. */
const drawn = new WeakMap();

/** @type {(tag: string, properties?: Properties, ...children: Child[]) => Description} */
export const h = (tag, properties = {}, ...children) => ({ tag, properties, children });

/**
 * The second click of a double click is ignored. The first may have removed this button, and moved
 * another under the pointer.
 * @param {string} text
 * @param {Properties} properties
 * @param {() => void} action
 */
export function button(text, properties, action) {
  const onclick = (/** @type {MouseEvent} */ event) => event.detail > 1 || action();
  return h("button", { type: "button", onclick, ...properties }, text);
}

/** @type {(label: string) => Properties} For a button that shows only a symbol. */
export const icon = (label) => ({ class: "icon", "aria-label": label, title: label });

/**
 * @param {any} element
 * @param {Description} description
 */
function update(element, description) {
  const { value, checked, ...now } = description.properties;
  const { value: oldValue, checked: _, ...old } = drawn.get(element)?.properties ?? {};
  drawn.set(element, description);
  for (const name of Object.keys({ ...old, ...now })) {
    const given = now[name];
    if (given === old[name]) continue;
    if (name.startsWith("on")) element[name] = given ?? null;
    // The Content-Security-Policy forbids the style attribute, but not this.
    else if (name === "style") element.style.cssText = given ?? "";
    else if (given === undefined || given === false) element.removeAttribute(name);
    else element.setAttribute(name, given === true ? "" : String(given));
  }
  patch(element, description.children);
  if (description.tag === "option") return element.setAttribute("value", value);
  if (checked !== undefined) element.checked = checked;
  // An open menu has a value that it has not reported yet, which a redraw must leave alone.
  const isInUse = value === oldValue && element === document.activeElement;
  if (value !== undefined && !isInUse && element.value !== value) element.value = value;
}

/**
 * Makes these the children of `parent`.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function patch(parent, children) {
  const nodes = [...parent.childNodes];
  for (const node of nodes.slice(children.length)) node.remove();
  children.forEach((child, index) => {
    const old = nodes[index];
    /** @param {Node} node */
    const put = (node) => {
      if (old) old.replaceWith(node);
      else parent.append(node);
      return node;
    };
    if (typeof child !== "object") {
      if (!(old instanceof Text)) put(new Text(child || ""));
      else if (old.data !== (child || "")) old.data = child || "";
      return;
    }
    const was = old && drawn.get(old);
    const fits =
      was?.tag === child.tag &&
      ["id", "type"].every((name) => was.properties[name] === child.properties[name]);
    update(fits ? old : put(document.createElementNS(parent.namespaceURI, child.tag)), child);
  });
}

/** @param {string} id Of an element of index.html. */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}`);
  return found;
}

/** @param {string[]} ids The first that can take the focus gets it. */
export function focusOn(...ids) {
  const elements = ids.map((id) => document.getElementById(id));
  elements.find((each) => each && !each.matches(":disabled"))?.focus();
}

/** @param {string} id Of something on or by the picture, which must not shift under a pointer. */
export const focusInPlace = (id) => document.getElementById(id)?.focus({ preventScroll: true });

/** @param {string} name */
export const capitalised = (name) => name.charAt(0).toUpperCase() + name.slice(1);
