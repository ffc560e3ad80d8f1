// Reloads the page when the file behind it has changed, and says when the page may be out of date.
{
  const badge = document.getElementById("verdict");
  const settled = { text: badge?.textContent, tone: badge?.className, title: document.title };
  const showState = (state) => {
    document.title = state ? `${state} · crosscheck` : settled.title;
    if (!badge) return;
    badge.textContent = state ? `${state}; last run ${settled.text}` : settled.text;
    badge.className = state ? "other" : settled.tone;
  };
  setInterval(async () => {
    const answer = await fetch("/stamp").then((reply) => reply.text()).catch(() => null);
    if (answer === null) return showState("stopped");
    const [stamp, running] = answer.split(" ");
    if (stamp === "STAMP") showState(running);
    else location.reload();
  }, 400);
}
