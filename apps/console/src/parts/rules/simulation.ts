import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { fetchWithToken, RequestError } from "../../api";
import type { Simulation, SimulationLine } from "../../api-types";

interface Question {
  source: string;
  from: string;
  to: string;
}

/** The API sends a line several times a second, so this much silence means that it has gone. */
const SILENCE_MS = 15_000;

async function ask(
  question: Question,
  stop: AbortController,
  onProgress: (progress: SimulationLine["progress"]) => void,
): Promise<Simulation> {
  let timer = setTimeout(() => stop.abort(), SILENCE_MS);
  try {
    const request = new Request("./v1/rules/simulate", {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/x-ndjson" },
      body: JSON.stringify({ ...question, estimate: true }),
    });
    const response = await fetchWithToken(request, stop.signal);
    const reader = (response.body as NonNullable<Response["body"]>)
      .pipeThrough(new TextDecoderStream())
      .getReader();
    let rest = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      clearTimeout(timer);
      timer = setTimeout(() => stop.abort(), SILENCE_MS);
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop() as string;
      for (const line of lines) {
        const { progress, result, error }: SimulationLine = JSON.parse(line);
        if (error) throw new RequestError(error.code, error.message);
        if (result) return result;
        onProgress(progress);
      }
    }
    throw new RequestError("no_answer");
  } catch (error) {
    throw error instanceof RequestError ? error : new RequestError("no_answer");
  } finally {
    clearTimeout(timer);
  }
}

export interface Simulating {
  isRunning: boolean;
  progress: SimulationLine["progress"];
  /** What `result` or `error` answers. */
  question: Question | undefined;
  result: Simulation | undefined;
  error: RequestError | null;
  start(question: Question): void;
  stop(): void;
}

/** Leaving the page stops it. */
export function useSimulation(): Simulating {
  const [progress, setProgress] = useState<SimulationLine["progress"]>();
  const running = useRef<AbortController>(null);
  useEffect(() => () => running.current?.abort(), []);
  const { isPending, variables, data, error, mutate, reset } = useMutation<
    Simulation,
    RequestError,
    Question
  >({
    mutationFn(question) {
      running.current = new AbortController();
      setProgress(undefined);
      return ask(question, running.current, setProgress);
    },
  });
  return {
    isRunning: isPending,
    progress,
    question: variables,
    result: data,
    error,
    start: mutate,
    stop() {
      reset();
      running.current?.abort();
    },
  };
}
