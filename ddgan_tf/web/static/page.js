// The player. A board holds at its question until a click or Space, and the address always names what is shown.
"use strict";

const element = (id) => document.getElementById(id);
const [form, field, video] = ["ask", "caption", "clip"].map(element);
const options = [...form.querySelectorAll("[type=checkbox]")];
let shown = new URLSearchParams(location.search);
let clip = JSON.parse(element("result").dataset.clip);
let place = 0;
let latest = 0;

function hint() {
  let action = video.paused ? "play" : "pause";
  if (clip.is_board && video.ended) action = place + 1 < clip.questions.length ? "go on" : "start again";
  else if (clip.is_board && video.paused) action = "show the answer";
  const lack = clip.lacks_counters ? " Counters are for sums up to 20 and products up to 30, whose answer stays still." : "";
  element("hint").textContent = `Click or press Space to ${action}.${lack}`;
}

function showQuestion(next) {
  place = next;
  element("understood").textContent = clip.questions[place];
  element("place").textContent = clip.questions.length > 1 ? `${place + 1} of ${clip.questions.length}:` : "Understood as";
  element("previous").hidden = clip.questions.length === 1;
  element("previous").disabled = place === 0;
  element("player").classList.toggle("white", shown.has("white"));
  video.loop = video.autoplay = !clip.is_board;
  video.src = `/clip.mp4?${shown}&question=${place}`;
  hint();
}

function show(next) {
  element("problem").textContent = clip.problem ?? "";
  element("problem").hidden = !clip.problem;
  element("result").hidden = !clip.questions;
  if (!clip.questions) return;
  for (const format of ["mp4", "gif", "png", "pdf"]) {
    element(format).hidden = !clip.formats.includes(format);
    element(format).href = `/clip.${format}?${shown}`;
  }
  showQuestion(Math.min(next, clip.questions.length - 1));
}

async function draw(caption, seed, next = 0) {
  const asked = new URLSearchParams({ caption, seed });
  for (const option of options) if (option.checked) asked.set(option.name, "1");
  const turn = ++latest;
  const reply = await fetch(`/clip.json?${asked}`)
    .then((response) => response.json())
    .catch(() => ({ problem: "The server did not answer. Start ddgan web again." }));
  if (turn !== latest) return;
  history[caption === shown.get("caption") ? "replaceState" : "pushState"](null, "", `/?${asked}`);
  [shown, clip] = [asked, reply];
  // A refused caption stays, to be corrected.
  if (clip.questions && field.value === caption) field.value = "";
  show(next);
}

function redraw(seedsLater) {
  if (clip.questions) draw(shown.get("caption"), Number(shown.get("seed")) + seedsLater, place);
}

function advance() {
  if (clip.is_board && video.ended) showQuestion((place + 1) % clip.questions.length);
  else if (video.paused) video.play().catch(hint);
  else video.pause();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (field.value || !clip.questions) draw(field.value, 0);
});
for (const example of document.querySelectorAll(".examples a")) {
  example.addEventListener("click", (event) => {
    event.preventDefault();
    draw(example.textContent, 0);
  });
}
for (const option of options) option.addEventListener("change", () => redraw(0));
for (const name of ["play", "pause", "ended"]) video.addEventListener(name, hint);
element("player").addEventListener("click", advance);
element("another").addEventListener("click", () => redraw(1));
element("previous").addEventListener("click", () => showQuestion(place - 1));
element("fullscreen").addEventListener("click", () => element("player").requestFullscreen());
window.addEventListener("popstate", () => location.reload());
// After a click, Space is the player's again. One made with the keyboard leaves the focus where it is.
document.addEventListener("click", (event) => {
  if (event.detail && event.target.closest("button, a, [type=checkbox]")) field.focus({ preventScroll: true });
});
document.addEventListener("keydown", (event) => {
  const isTaken = event.target.matches("button, [type=checkbox]") || (event.target === field && field.value);
  if (event.key !== " " || !clip.questions || (isTaken && !document.fullscreenElement)) return;
  event.preventDefault();
  if (!event.repeat) advance();
});
show(0);
