'use strict';

const dialog = document.querySelector('dialog');
const part = (id) => document.getElementById(id);
const format = (number) => number.toLocaleString('en', { maximumFractionDigits: 1 });

// Charts

const charts = [...document.querySelectorAll('[data-chart]')].map((figure) => {
  const colour = (name) => getComputedStyle(figure).getPropertyValue(name).trim();
  const unit = 'perSecond' in figure.dataset ? ' per second' : ' ready';
  const axis = { stroke: () => colour('--muted'), font: '11px Inter, system-ui, sans-serif', ticks: { show: false } };
  const size = () => ({ width: figure.clientWidth - 12, height: 158 });
  const caption = (plot) => {
    const value = plot.data[1].at(plot.cursor.idx ?? -1);
    figure.querySelector('output').textContent = format(value ?? 0) + unit;
  };
  const plot = new uPlot({
    ...size(),
    legend: { show: false },
    cursor: { y: false, drag: { x: false } },
    scales: { y: { range: (_, min, max) => [0, Math.max(1, max * 1.15)] } },
    axes: [
      { ...axis, size: 28, space: 70, grid: { show: false }, values: '{HH}:{mm}' },
      { ...axis, size: 46, space: 32, grid: { stroke: () => colour('--line'), width: 1 },
        values: (_, ticks) => ticks.map((tick) => tick.toLocaleString('en', { notation: 'compact' })) },
    ],
    series: [{}, { stroke: () => colour(figure.dataset.colour), fill: () => `${colour(figure.dataset.colour)}22`, width: 1.5 }],
    hooks: { setCursor: [caption], setData: [caption] },
  }, [[], []], figure);
  new ResizeObserver(() => plot.setSize(size())).observe(figure);
  return (samples) => plot.setData([
    samples.map((sample) => sample[0]),
    samples.map((sample) => sample[figure.dataset.chart] / ('perSecond' in figure.dataset ? 5 : 1)),
  ]);
});

function draw(page) {
  charts.forEach((update) => update(JSON.parse(page.querySelector('[data-activity]').dataset.activity)));
}

// Live parts are swapped for those of a fresh copy of the page, unless someone is using them.

function isInUse(element) {
  const selection = getSelection();
  return element.querySelector(':focus-visible') || (!selection.isCollapsed && selection.containsNode(element, true))
    || [...element.querySelectorAll('.scroll, pre')].some((pane) => pane.scrollLeft + pane.scrollTop > 0);
}

async function refresh() {
  if (!document.hidden && !dialog.open) {
    const response = await fetch(location.href, { redirect: 'error' }).catch(() => null);
    part('offline').hidden = Boolean(response?.ok);
    if (response?.ok) {
      const page = new DOMParser().parseFromString(await response.text().catch(() => ''), 'text/html');
      for (const fresh of page.querySelectorAll('[data-live]')) {
        const shown = part(fresh.id);
        const changed = fresh.dataset.live ? fresh.dataset.live !== shown.dataset.live : !fresh.isEqualNode(shown);
        if (changed && !isInUse(shown)) {
          shown.replaceWith(fresh.cloneNode(true));
        }
      }
      draw(page.querySelector('[data-activity]') ? page : document);
    }
  }
  setTimeout(refresh, 2500);
}

// A change is confirmed first. One on many jobs goes a second at a time, so it shows progress and can be stopped.

async function carryOut(action) {
  const parameters = new URLSearchParams(action.params);
  parameters.set('spread', part('spread').hidden ? '' : dialog.querySelector('input').value);
  const progress = dialog.querySelector('progress');
  let changed = 0;
  for (let requests = 1; dialog.open; requests++) {
    const response = await fetch(`${document.body.dataset.base}/${action.post}`, {
      method: 'POST', body: parameters, headers: JSON.parse(document.body.dataset.tokens), redirect: 'error',
    });
    const answer = await response.json().catch(() => ({}));
    if (!response.ok) {
      throw new Error(answer.problem ?? `The server answered ${response.status}. Reload the page.`);
    }
    changed += answer.changed;
    dialog.dataset.changed = action.then ?? '';
    if (!answer.rest) {
      part('outcome').textContent = changed ? `Done: ${format(changed)} changed.` : 'There was nothing to change.';
      return requests === 1 && changed === 1;
    }
    parameters.set('before', answer.rest.before);
    part('outcome').textContent = `${format(changed)} so far. Closing this stops it, and it is safe to repeat.`;
    if (action.total) {
      progress.value = changed / action.total;
    }
  }
  return false;
}

function ask(button) {
  const progress = dialog.querySelector('progress');
  part('question').textContent = button.dataset.question;
  part('detail').textContent = button.dataset.detail ?? '';
  part('outcome').textContent = '';
  part('spread').hidden = !('spread' in button.dataset);
  Object.assign(part('confirm'), { textContent: button.textContent, hidden: false, disabled: false });
  part('confirm').classList.toggle('danger', button.classList.contains('danger'));
  dialog.querySelector('form').onsubmit = async (event) => {
    event.preventDefault();
    part('confirm').disabled = true;
    progress.removeAttribute('value');
    progress.hidden = false;
    try {
      if (await carryOut(button.dataset)) {
        dialog.close();
      }
      part('confirm').hidden = true;
    } catch (error) {
      part('outcome').textContent = error.message;
      part('confirm').disabled = false;
    }
    progress.hidden = true;
  };
  dialog.showModal();
}

document.addEventListener('click', (event) => {
  const button = event.target.closest('[data-post]');
  if (button) {
    ask(button);
  }
});
part('dismiss').addEventListener('click', () => dialog.close());
dialog.addEventListener('close', () => {
  if (dialog.dataset.changed) {
    location.assign(`${document.body.dataset.base}/${dialog.dataset.changed}`);
  } else if ('changed' in dialog.dataset) {
    location.reload();
  }
});

draw(document);
if (document.querySelector('[data-live]')) {
  setTimeout(refresh, 2500);
}
