// Reloads the page when the file behind it has changed.
setInterval(async () => {
  const stamp = await fetch("/stamp").then((answer) => answer.text()).catch(() => null);
  if (stamp && stamp !== "STAMP") location.reload();
}, 400);
