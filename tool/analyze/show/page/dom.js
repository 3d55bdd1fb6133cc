// Builds elements. A child is a node or plain text, so text from a log never becomes markup.

/** @typedef {Node | string | false | null | undefined} Child Left out unless it is truthy. */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
    parent.replaceChildren(...children.flatMap((child) => child || []));
}

/**
 * @param {string} selector A tag name with any classes: "p.hint".
 * @param {Child[]} children
 */
export function element(selector, ...children) {
    const [tag, ...classes] = selector.split(".");
    const made = document.createElement(tag);
    made.classList.add(...classes);
    fill(made, ...children);
    return made;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function svgElement(tag, attributes, ...children) {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, `${value}`);
    fill(made, ...children);
    return made;
}

/**
 * @param {string} text
 * @param {() => unknown} action
 * @param {string} [selector]
 */
export function button(text, action, selector = "button") {
    const made = element(selector, text);
    made.setAttribute("type", "button");
    made.addEventListener("click", action);
    return made;
}

/** A button that reads as part of the text. @type {typeof button} */
export const link = (text, action) => button(text, action, "button.link");

/**
 * @param {string[]} titles A column of numbers has a title that starts with ">".
 * @param {Child[][]} rows
 */
export function grid(titles, rows) {
    /** @type {(tag: string, cells: Child[]) => HTMLElement} */
    const row = (tag, cells) =>
        element(
            "tr",
            ...cells.map((cell, i) => element(titles[i][0] === ">" ? `${tag}.number` : tag, cell)),
        );
    const head = element(
        "thead",
        row(
            "th",
            titles.map((title) => title.replace(/^>/, "")),
        ),
    );
    const body = element("tbody", ...rows.map((cells) => row("td", cells)));
    return element("div.scroller", element("table", head, body));
}
