// Finds units by label or title, and clusters by name.

const MATCHES_AT_ONCE = 200; // more are listed as the reader comes to them

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").replace(/’/g, "'").toLowerCase();

function searchable(view) {
  return (view.data.oneMode ? [0] : BOTH).flatMap((mode) => {
    const { labels, titles, starts, edges, headings, sizes } = view.modes[mode];
    const modes = view.data.oneMode ? BOTH : [mode];
    const clusters = headings.map((label, at) => {
      return { modes, label, title: "", place: sizes[at], from: edges[at], to: edges[at + 1] };
    });
    const units = labels.map((label, unit) => {
      const from = lastAtMost(starts, unit), place = headings[view.clusterOf(mode, from)];
      return { modes, label, title: titles?.[unit] ?? "", place, from, to: from + 1, unit };
    });
    return [...clusters, ...units].map((entry) => ({ ...entry, key: folded(entry.label), about: folded(entry.title) }));
  });
}

// Whole labels come first, then their beginnings, and last whatever holds every word.
function matching(entries, query) {
  const words = query.split(/\s+/), ranks = [[], [], [], []];
  for (const entry of entries) {
    const { key, about } = entry, hasWords = words.every((word) => key.includes(word) || about.includes(word));
    if (hasWords) ranks[[key === query, key.startsWith(query), key.includes(query), true].indexOf(true)].push(entry);
  }
  return ranks.flat();
}

function followSearch(section, view) {
  const [input, count, list] = ["input", ".count", ".found"].map((part) => section.querySelector(part));
  let entries;

  function listUpTo(end) {
    for (const match of view.matches.slice(list.children.length, end)) {
      const button = element("button", "", { type: "button", tabIndex: -1 });
      button.append(element("b", match.label), ` ${match.title} `, element("small", `(${match.place})`));
      button.addEventListener("click", () => choose(view.matches.indexOf(match)));
      list.append(button);
    }
  }

  function choose(at) {
    const match = view.matches[at];
    listUpTo(at + MATCHES_AT_ONCE);
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const button = list.children[at];
    button.setAttribute("aria-current", "true");
    list.scrollTop = clamp(list.scrollTop, button.offsetTop + button.offsetHeight - list.clientHeight, button.offsetTop);
    count.replaceChildren(
      `Match ${at + 1} of ${view.matches.length.toLocaleString("en")}`,
      element("span", `: ${button.textContent}`, { className: "unseen" }),
    );
    view.choose(match);
  }

  input.addEventListener("input", () => {
    const query = folded(input.value.trim());
    view.matches = query ? matching((entries ??= searchable(view)), query) : [];
    view.chosen = null;
    view.held = [null, null];
    list.replaceChildren();
    listUpTo(MATCHES_AT_ONCE);
    list.scrollTop = 0;
    const found = view.matches.length;
    count.textContent = !query ? "" : found ? `${counted(found, "match", "matches")}. Enter goes to the next.` : "No matches";
    if (found === 1) choose(0);
    else view.update();
  });
  input.addEventListener("keydown", (event) => {
    const step = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
    const found = view.matches.length, at = view.matches.indexOf(view.chosen);
    if (!step || !found) return;
    event.preventDefault();
    choose(at < 0 && step < 0 ? found - 1 : (at + step + found) % found);
  });
  list.addEventListener("scroll", () => {
    if (list.scrollTop + 2 * list.clientHeight > list.scrollHeight) listUpTo(list.children.length + MATCHES_AT_ONCE);
  });
}
