// Draws a match's video on a canvas. Its encoding is described in video.py.
"use strict";

async function loadVideo(video, canvas) {
  const bytes = Uint8Array.from(atob(video.runs), (character) => character.charCodeAt(0));
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const runs = new Uint32Array(await new Response(inflated).arrayBuffer());
  const starts = [0];
  for (const count of video.runCounts) starts.push(starts.at(-1) + 2 * count);

  [canvas.width, canvas.height] = [video.width, video.height];
  const image = new ImageData(video.width, video.height);
  const pixels = new Uint32Array(image.data.buffer).fill(0xff000000); // Opaque black.
  let applied = 0;

  function toggleChanges(screen) {
    for (let run = starts[screen], pixel = 0; run < starts[screen + 1]; run += 2) {
      const end = pixel + runs[run];
      const change = runs[run + 1];
      if (change) for (; pixel < end; pixel++) pixels[pixel] ^= change;
      pixel = end;
    }
  }

  return function drawScreen(index) {
    const wanted = Math.min(index + 1, video.runCounts.length);
    while (applied < wanted) toggleChanges(applied++);
    while (applied > wanted) toggleChanges(--applied);
    canvas.getContext("2d").putImageData(image, 0, 0);
  };
}
