// Downloads a SmolLM2-Instruct model and repacks it as GGUF: node make-model.mjs 135M|1.7B OUT.gguf
// llama.cpp's own converter needs PyTorch; this one knows only these models and needs only curl.
import { execFileSync } from "node:child_process";
import { appendFileSync, openSync, readFileSync, readSync, renameSync, rmSync, writeFileSync } from "node:fs";

const REVISIONS = {
  "135M": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
  "1.7B": "31b70e2e869a7173562077fd711b654946d38674",
};
const [size, out] = process.argv.slice(2);
if (!REVISIONS[size] || !out) throw new Error("Usage: node make-model.mjs 135M|1.7B OUT.gguf");
const REPO = `HuggingFaceTB/SmolLM2-${size}-Instruct`;
const ALIGNMENT = 32;
const BLOCK = 32;
const TENSOR_TYPE = { f32: 0, q8_0: 8 };
const TOKEN_TYPE = { normal: 1, control: 3 };
const TENSOR_NAMES = {
  embed_tokens: "token_embd",
  norm: "output_norm",
  input_layernorm: "attn_norm",
  post_attention_layernorm: "ffn_norm",
  q_proj: "attn_q",
  k_proj: "attn_k",
  v_proj: "attn_v",
  o_proj: "attn_output",
  gate_proj: "ffn_gate",
  up_proj: "ffn_up",
  down_proj: "ffn_down",
};

/** Gives curl's output, which is the file unless `options` send that elsewhere. */
function download(file, ...options) {
  const url = `https://huggingface.co/${REPO}/resolve/${REVISIONS[size]}/${file}`;
  return execFileSync("curl", ["-fsSL", ...options, url], { maxBuffer: 2 ** 30 });
}

/** The weights can be larger than a buffer, so they are read a tensor at a time. */
function readAt(file, from, to) {
  const bytes = Buffer.allocUnsafe(to - from);
  readSync(file, bytes, 0, bytes.length, from);
  return bytes;
}

const scalar = (Type) => (value) => Buffer.from(Type.of(value).buffer);
const u32 = scalar(Uint32Array);
const f32 = scalar(Float32Array);
const u64 = (value) => scalar(BigUint64Array)(BigInt(value));
const string = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
const pad = (bytes) => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);

/** A metadata value: its GGUF type code, then its bytes. */
const tagged = (type, encode) => (value) => Buffer.concat([u32(type), encode(value)]);
const list = (type, encode) =>
  tagged(9, (items) => Buffer.concat([u32(type), u64(items.length), ...items.map(encode)]));
const uint = tagged(4, u32);
const float = tagged(6, f32);
const bool = tagged(7, scalar(Uint8Array));
const text = tagged(8, string);
const ints = list(5, u32);
const texts = list(8, string);

function metadata(config, tokenizer) {
  const tokens = [];
  for (const [token, id] of Object.entries(tokenizer.model.vocab)) tokens[id] = token;
  const control = new Set(tokenizer.added_tokens.map((token) => token.id));
  return Object.entries({
    "general.architecture": text("llama"),
    "general.name": text(REPO),
    "llama.block_count": uint(config.num_hidden_layers),
    "llama.context_length": uint(config.max_position_embeddings),
    "llama.embedding_length": uint(config.hidden_size),
    "llama.feed_forward_length": uint(config.intermediate_size),
    "llama.attention.head_count": uint(config.num_attention_heads),
    "llama.attention.head_count_kv": uint(config.num_key_value_heads),
    "llama.attention.layer_norm_rms_epsilon": float(config.rms_norm_eps),
    "llama.rope.freq_base": float(config.rope_theta),
    "tokenizer.ggml.model": text("gpt2"),
    "tokenizer.ggml.pre": text("smollm"),
    "tokenizer.ggml.tokens": texts(tokens),
    "tokenizer.ggml.token_type": ints(tokens.map((_, id) => TOKEN_TYPE[control.has(id) ? "control" : "normal"])),
    "tokenizer.ggml.merges": texts(tokenizer.model.merges),
    "tokenizer.ggml.bos_token_id": uint(config.bos_token_id),
    "tokenizer.ggml.eos_token_id": uint(config.eos_token_id),
    "tokenizer.ggml.add_bos_token": bool(false),
    "tokenizer.chat_template": text(readFileSync(new URL("chat-template.jinja", import.meta.url), "utf8")),
  });
}

/** Transformers stores each head's rotary pairs as two halves; llama.cpp wants them side by side. */
function interleave(data, [rows], headSize) {
  const width = data.length / rows;
  const out = Buffer.alloc(data.length);
  for (let row = 0; row < rows; row++) {
    const inHead = row % headSize;
    const from = row - inHead + (inHead >> 1) + (inHead % 2) * (headSize / 2);
    data.copy(out, row * width, from * width, (from + 1) * width);
  }
  return out;
}

/** A bfloat16 is the high half of a float32. */
function widen(data) {
  const bits = new Uint32Array(data.length / 2);
  for (let i = 0; i < bits.length; i++) bits[i] = (data[i * 2] << 16) | (data[i * 2 + 1] << 24);
  return new Float32Array(bits.buffer);
}

/** Q8_0 stores each block as a float16 scale and signed bytes. A CPU runs it several times faster than bfloat16. */
function quantize(values) {
  const out = Buffer.alloc((values.length / BLOCK) * (2 + BLOCK));
  for (let from = 0, at = 0; from < values.length; from += BLOCK) {
    let peak = 0;
    for (let i = from; i < from + BLOCK; i++) peak = Math.max(peak, Math.abs(values[i]));
    // Round the scale up to a normal float16, so that no byte overflows.
    const wanted = Math.max(peak / 127, 2 ** -14);
    const exponent = Math.floor(Math.log2(wanted));
    const fraction = Math.ceil((wanted / 2 ** exponent - 1) * 1024);
    const scale = (1 + fraction / 1024) * 2 ** exponent;
    at = out.writeUInt16LE((exponent + 15) * 1024 + fraction, at);
    for (let i = from; i < from + BLOCK; i++) out[at++] = Math.round(values[i] / scale);
  }
  return out;
}

function tensors(config, safetensors) {
  const start = 8 + Number(readAt(safetensors, 0, 8).readBigUInt64LE());
  const { __metadata__, ...index } = JSON.parse(readAt(safetensors, 8, start));
  const headSize = config.hidden_size / config.num_attention_heads;
  return Object.entries(index).map(([key, { shape, data_offsets: offsets }]) => {
    const layer = key.match(/layers\.(\d+)/)?.[1];
    const part = TENSOR_NAMES[key.split(".").at(-2)];
    const name = layer ? `blk.${layer}.${part}.weight` : `${part}.weight`;
    const data = readAt(safetensors, start + offsets[0], start + offsets[1]);
    if (shape.length === 1) return { name, shape, type: TENSOR_TYPE.f32, data: Buffer.from(widen(data).buffer) };
    const rows = part === "attn_q" || part === "attn_k" ? interleave(data, shape, headSize) : data;
    return { name, shape, type: TENSOR_TYPE.q8_0, data: quantize(widen(rows)) };
  });
}

function gguf(entries, weights) {
  const header = [Buffer.from("GGUF"), u32(3), u64(weights.length), u64(entries.length)];
  for (const [key, value] of entries) header.push(string(key), value);
  const body = [];
  let offset = 0;
  for (const { name, shape, type, data } of weights) {
    header.push(string(name), u32(shape.length), ...shape.toReversed().map(u64), u32(type), u64(offset));
    body.push(pad(data));
    offset += body.at(-1).length;
  }
  return [pad(Buffer.concat(header)), ...body];
}

const config = JSON.parse(download("config.json"));
const entries = metadata(config, JSON.parse(download("tokenizer.json")));
download("model.safetensors", "--output", `${out}.weights`);
writeFileSync(`${out}.part`, "");
for (const piece of gguf(entries, tensors(config, openSync(`${out}.weights`)))) appendFileSync(`${out}.part`, piece);
rmSync(`${out}.weights`);
renameSync(`${out}.part`, out);
