// These are made for calls: they would eat fricatives and the starts of words.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const ADVICE = {
  NotAllowedError: "The microphone is blocked. Allow it from the address bar, then try again.",
  NotFoundError: "No microphone was found. Plug one in, or open a recording.",
  NotReadableError: "The microphone would not open. Close other programs that use it.",
};

/** Resolves to {rate, close}. `onBlock` gets mono samples; `onLost` is called if it is unplugged. */
export async function openMicrophone(onBlock, onLost) {
  const context = new AudioContext();
  try {
    // The worklet first, so that nothing said after the microphone opens is missed.
    await context.audioWorklet.addModule("/static/capture.js");
    const mono = { channelCount: 1, channelCountMode: "explicit", numberOfOutputs: 0 };
    const capture = new AudioWorkletNode(context, "capture", mono);
    await context.resume();
    const media = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED });
    const source = context.createMediaStreamSource(media);
    const [track] = media.getAudioTracks();
    source.connect(capture);
    capture.port.onmessage = ({ data }) => onBlock(data);
    track.onended = onLost;
    const close = () => {
      capture.port.onmessage = null;
      source.disconnect();
      track.stop();
      if (context.state !== "closed") context.close();
    };
    return { rate: context.sampleRate, close };
  } catch (error) {
    context.close();
    throw new Error(ADVICE[error.name] ?? `The microphone would not open: ${error.message}`);
  }
}
