// The commands that need no server: listening and zooming.

const CONTEXT_SECONDS = 0.5
const SIDE_SECONDS = 0.35
const SPEEDS = [1, 0.7, 0.5]

export function localActions(bench) {
  const { editor, player } = bench
  const cursor = () => editor.scene.cursor
  const swept = () => (editor.range && editor.range[1] > editor.range[0] ? editor.range : null)
  const selection = () => swept() ?? editor.scene.preview ?? cursor()?.span ?? editor.view
  const boundary = () => editor.range?.[0] ?? cursor()?.boundary ?? selection()[0]
  const around = ([start, end], seconds) => [start - seconds, end + seconds]
  const audible = (span) => (span[1] > span[0] ? span : around(span, CONTEXT_SECONDS))
  return {
    // A short word plays again at once. Only what lasts is worth stopping, as Praat's Tab does.
    play: () =>
      player.playing && (player.loop || bench.played[1] - bench.played[0] > 1.5)
        ? player.stop()
        : bench.play(audible(selection())),
    play_context: () => bench.play(around(selection(), CONTEXT_SECONDS)),
    play_window: () => bench.play(editor.view),
    play_on: () => bench.play([editor.range?.[0] ?? selection()[0], editor.sound.duration]),
    play_before: () => bench.play([boundary() - SIDE_SECONDS, boundary()]),
    play_after: () => bench.play([boundary(), boundary() + SIDE_SECONDS]),
    loop: () => (player.loop = !player.loop),
    slow: () => (player.speed = SPEEDS[(SPEEDS.indexOf(player.speed) + 1) % SPEEDS.length]),
    zoom_in: () => editor.zoom(0.5, boundary()),
    zoom_out: () => editor.zoom(2, boundary()),
    zoom_selection: () =>
      editor.setView(around(selection(), 0.15 * (selection()[1] - selection()[0]) || CONTEXT_SECONDS)),
    zoom_all: () => editor.setView([0, editor.sound.duration]),
    page_back: () => editor.pan(-0.8),
    page_on: () => editor.pan(0.8),
  }
}
