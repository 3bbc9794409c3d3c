const PATH = /^\/v1\/models\/([^:]+):streamGenerateContent/;

/** For the mock alone, and for streamed text alone. */
export const gemini = {
  /** Gemini names the model in the path. Undefined for another API's path. */
  modelIn: (url) => PATH.exec(url)?.[1],

  writeStream(modelVersion, { deltas }, promptTokenCount) {
    return deltas.map((text, index) => {
      const finishReason = index === deltas.length - 1 ? "STOP" : undefined;
      const candidates = [{ content: { role: "model", parts: [{ text }] }, finishReason, index: 0 }];
      const usageMetadata = { promptTokenCount, candidatesTokenCount: index + 1 };
      return `data: ${JSON.stringify({ candidates, usageMetadata, modelVersion })}\r\n\r\n`;
    });
  },
};
