// Moves along exact points of the ROC curve. Numbers are written as in wording.py.
"use strict";
(() => {
  const element = (id) => document.getElementById(id);
  const stops = JSON.parse(element("stops").textContent);
  const slider = element("slider");
  const prices = [element("fp-cost"), element("fn-cost")];

  function amount(value) {
    if (!Number.isFinite(value)) return "n/a";
    const digits = value >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 };
    return value.toLocaleString("en-US", digits);
  }

  function percent(share) {
    if (Number.isNaN(share)) return "n/a";
    const gap = Math.min(share, 1 - share) * 100;
    const decimals = gap > 1e-9 && gap < 1 ? -Math.floor(Math.log10(gap)) + (share < 0.5) : 1;
    return `${(share * 100).toFixed(decimals)}%`;
  }

  // NaN while a price is blank or negative.
  function cost(stop) {
    const [fp, fn] = prices.map((input) => (input.validity.valid ? input.valueAsNumber : NaN));
    return stop.fp * fp + stop.fn * fn;
  }

  function show() {
    const stop = stops[slider.valueAsNumber];
    // The field keeps what is being typed into it.
    const typed = Number.isFinite(parseFloat(stop.threshold)) ? stop.threshold : "";
    if (document.activeElement !== element("typed")) element("typed").value = typed;
    element("cheapest-found").textContent = "";
    element("some").hidden = stop.threshold === null;
    element("none").hidden = stop.threshold !== null;
    element("threshold").textContent = stop.threshold;
    element("threshold").dataset.value = stop.threshold;
    slider.setAttribute("aria-valuetext", stop.threshold ?? "Flag no case");
    for (const cell of ["tp", "fp", "fn", "tn"]) {
      element(cell).textContent = amount(stop[cell]);
      element(cell).dataset.value = stop[cell];
    }
    const total = stop.tp + stop.fp + stop.fn + stop.tn;
    element("flagged").textContent = percent((stop.tp + stop.fp) / total);
    element("accuracy").textContent = percent((stop.tp + stop.tn) / total);
    element("precision").textContent = percent(stop.tp / (stop.tp + stop.fp));
    element("recall").textContent = percent(stop.tp / (stop.tp + stop.fn));
    element("cost").textContent = amount(cost(stop));
    const isPriced = !Number.isNaN(cost(stop));
    element("cost-fault").textContent = isPriced ? "" : "Give both costs as numbers of 0 or more.";
    element("cheapest").disabled = !isPriced;
    for (const mark of document.querySelectorAll("[data-mark]")) {
      const place = stop.marks[mark.dataset.mark];
      mark.setAttribute("visibility", place ? "visible" : "hidden");
      if (place) mark.setAttribute("transform", `translate(${place.join(" ")})`);
    }
  }

  element("cheapest").addEventListener("click", () => {
    const cheaper = (best, stop, place) => (cost(stop) < cost(stops[best]) ? place : best);
    slider.value = stops.reduce(cheaper, slider.valueAsNumber);
    element("typed").blur();
    show();
    // On a phone, the threshold above is off the screen.
    const stop = stops[slider.valueAsNumber];
    const choice = stop.threshold === null ? "to flag no case" : `the threshold ${stop.threshold}`;
    element("cheapest-found").textContent = `The cheapest is ${choice}, at a cost of ${amount(cost(stop))}.`;
    element("cheapest-found").scrollIntoView({ block: "nearest" });
  });
  element("typed").addEventListener("input", ({ target }) => {
    const gap = (stop) => Math.abs(Number(stop.threshold ?? Infinity) - target.valueAsNumber);
    const nearer = (best, stop, place) => (gap(stop) < gap(stops[best]) ? place : best);
    slider.value = stops.reduce(nearer, slider.valueAsNumber);
    show();
  });
  for (const input of [slider, ...prices]) {
    input.disabled = false;
    input.addEventListener("input", show);
  }
  for (const control of document.querySelectorAll(".control")) control.hidden = false;
  // After Back, a browser may put other values into the fields once this script has run.
  addEventListener("pageshow", show);
  show();
})();
