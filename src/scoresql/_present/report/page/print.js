// Paper cannot unfold a table. SQL stays as the reader has left it.
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details:not(.sql)")) folded.open = true;
});
