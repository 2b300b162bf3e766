// Number keys score a question and move on, and nothing can be rated until its clip is showing.
const form = document.querySelector("form");
const clip = document.getElementById("clip");
const questions = [...form.querySelectorAll("fieldset")];
const next = form.querySelector("button");

function allowIfLoaded() {
  const isLoaded = clip.complete && clip.naturalWidth > 0;
  for (const part of [...questions, next]) part.disabled = !isLoaded;
  document.getElementById("failed").hidden = isLoaded || !clip.complete;
  if (isLoaded && document.activeElement === document.body) focusOn(questions[0]);
}

function focusOn(question) {
  const target = question ? question.querySelector(":checked") ?? question.querySelector("input") : next;
  target.focus({ preventScroll: true });
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.type === "text" || event.ctrlKey || event.metaKey || event.altKey;
  if (isTyping || next.disabled || event.repeat || !/^\d$/.test(event.key)) return;
  const question = event.target.closest("fieldset") ?? questions.find((other) => !other.querySelector(":checked"));
  if (!question) return;
  event.preventDefault();
  question.querySelector(`[value="${Number(event.key) || 10}"]`).checked = true;
  focusOn(questions[questions.indexOf(question) + 1]);
});

clip.addEventListener("load", allowIfLoaded);
clip.addEventListener("error", allowIfLoaded);
// A page that Back restores still has its focus on Next.
window.addEventListener("pageshow", (event) => event.persisted && focusOn(questions[0]));
allowIfLoaded();
