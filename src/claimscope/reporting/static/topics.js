"use strict";
const list = document.getElementById("topics");
const topics = [...list.children].map((element) => ({
  element,
  words: [...element.querySelectorAll(".words bdi")].map((word) => word.textContent.toLowerCase()),
}));

document.getElementById("find").addEventListener("input", (event) => {
  const wanted = event.target.value.trim().toLowerCase();
  for (const { element, words } of topics) {
    element.hidden = wanted !== "" && !words.some((word) => word.includes(wanted));
  }
  document.getElementById("nothing").hidden = topics.some(({ element }) => !element.hidden);
});

document.getElementById("order").addEventListener("change", (event) => {
  const value = ({ element }) => Number(element.dataset[event.target.value]);
  list.append(...topics.sort((a, b) => value(b) - value(a)).map(({ element }) => element));
});
