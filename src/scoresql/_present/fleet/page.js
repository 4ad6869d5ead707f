// A link to an incident opens its evidence.
function openLinked() {
  const linked = document.getElementById(location.hash.slice(1));
  if (linked) linked.open = true;
}
addEventListener("hashchange", openLinked);
openLinked();

for (const box of document.querySelectorAll(".readable")) {
  const readings = JSON.parse(box.dataset.readings);
  const svg = box.querySelector("svg");
  let place = readings.length - 1;
  const show = (wanted) => {
    place = Math.min(readings.length - 1, Math.max(0, wanted));
    svg.querySelector(".guide").setAttribute("transform", `translate(${readings[place][0]})`);
    box.querySelector("output").textContent = readings[place][1];
  };
  const point = (event) => {
    const { x } = new DOMPoint(event.clientX).matrixTransform(svg.getScreenCTM().inverse());
    const gaps = readings.map(([across]) => Math.abs(across - x));
    show(gaps.indexOf(Math.min(...gaps)));
  };
  svg.addEventListener("pointermove", point);
  svg.addEventListener("pointerdown", point);
  box.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    show(place + step);
  });
}
