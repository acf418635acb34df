"""Writes inputs of each kind at any size. Every part of a shader reaches its output, so no pass can drop it."""

from collections.abc import Callable
from dataclasses import dataclass

HEADER = "#version 450\nlayout(local_size_x=4) in;\nlayout(std430, binding=0) buffer B { uint b[]; };\n"


@dataclass(frozen=True)
class Kind:
    name: str
    counts: str  # What the size counts.
    small: int
    suffix: str
    text: Callable[[int], str]


KINDS: list[Kind] = []


def kind(counts: str, small: int, suffix: str = "amber") -> Callable[[Callable[[int], str]], None]:
    return lambda text: KINDS.append(Kind(text.__name__.replace("_", "-"), counts, small, suffix, text))


def each(n: int, line: Callable[[int], str]) -> str:
    return "".join(line(j) + "\n" for j in range(n))


def shader(body: str, declarations: str = "") -> str:
    start = "uint i = gl_GlobalInvocationID.x, x = b[i], y = x + 1u;"
    return f"{HEADER}{declarations}void main() {{\n{start}\n{body}b[i] = x ^ y;\n}}\n"


def script(source: str, words: int = 4, commands: str = "RUN p 1 1 1\n", language: str = "GLSL") -> str:
    return (
        f"#!amber\nSHADER compute s {language}\n{source}END\n"
        f"BUFFER b DATA_TYPE uint32 SIZE {words} SERIES_FROM 0 INC_BY 1\n"
        f"PIPELINE compute p\nATTACH s\nBIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\n{commands}"
    )


def compute(body: str, declarations: str = "") -> str:
    return script(shader(body, declarations))


def step(j: int) -> str:
    return f"x = x * {2 * j + 3}u + y;"


@kind("statements", 1000)
def straight(n: int) -> str:
    return compute(each(n, lambda j: f"{step(j)} y ^= x >> {j % 13 + 1};"))


@kind("ifs", 300)
def ifs(n: int) -> str:
    return compute(each(n, lambda j: f"if ((x & {1 << j % 7}u) != 0u) {{ {step(j)} }} else {{ y ^= x + {j}u; }}"))


@kind("ifs that store", 300)
def branches(n: int) -> str:
    return compute(each(n, lambda j: f"if ((x & {1 << j % 7}u) != 0u) {{ {step(j)} b[i] = x; }} else y ^= b[i];"))


@kind("ifs deep", 20)
def nested_ifs(n: int) -> str:
    return compute(each(n, lambda j: f"if (x != {j + 100}u) {{ x += y; y ^= {j}u;") + "}" * n)


@kind("loops deep", 10)
def nested_loops(n: int) -> str:
    return compute(each(n, lambda j: f"for (uint j = 0u; j <= i >> 8; j++) {{ {step(j)}") + "}" * n)


@kind("else-ifs", 40)
def else_ifs(n: int) -> str:
    return compute(each(n, lambda j: f"if (x == {j}u) {{ {step(j)} }} else") + "y = 0u;\n")


@kind("cases", 300)
def switch(n: int) -> str:
    return compute("switch (x) {\n" + each(n, lambda j: f"case {j}u: y = y * {2 * j + 3}u; break;") + "}\n")


@kind("cases that fall through", 300)
def fallthrough(n: int) -> str:
    return compute("switch (x) {\n" + each(n, lambda j: f"case {j}u: y = y * {2 * j + 3}u + x;") + "}\n")


@kind("switches", 200)
def switches(n: int) -> str:
    return compute(each(n, lambda j: f"switch (x & 3u) {{ case 0u: {step(j)} break; case 1u: y++; default: y ^= x; }}"))


@kind("loops", 200)
def loops(n: int) -> str:
    return compute(each(n, lambda j: f"for (uint j = 0u; j < (y & 3u); j++) {{ {step(j)} }}"))


@kind("loops to unroll", 200)
def counted_loops(n: int) -> str:
    return compute(each(n, lambda j: f"for (uint j = 0u; j < 3u; j++) {{ {step(j)} y += j; }}"))


@kind("exits from one loop", 200)
def breaks(n: int) -> str:
    exits = each(n, lambda j: f"{step(j)} if (x == {j + 100}u) {'break' if j % 2 else 'continue'};")
    return compute(f"for (uint j = 0u; j < (y & 3u); j++) {{\n{exits}}}\n")


@kind("early returns", 200)
def returns(n: int) -> str:
    exits = each(n, lambda j: f"{step(j)} if (x == {j + 100}u) return y;")
    return compute("x = f(x, y);\n", f"uint f(uint x, uint y) {{\n{exits}return x;\n}}\n")


@kind("functions", 300)
def functions(n: int) -> str:
    declared = each(n, lambda j: f"uint f{j}(uint x, uint y) {{ {step(j)} return x ^ y; }}")
    return compute(each(n, lambda j: f"x = f{j}(x, y);"), declared)


@kind("functions that each call the next", 50)
def call_chain(n: int) -> str:
    declared = each(n, lambda j: f"uint f{j + 1}(uint x, uint y) {{ {step(j)} return f{j}(x, y) ^ y; }}")
    return compute(f"x = f{n}(x, y);\n", "uint f0(uint x, uint y) { return x; }\n" + declared)


@kind("calls of one function", 300)
def calls(n: int) -> str:
    declared = "uint f(uint x, uint y) { if (x > y) return x - y; return x * 3u + y; }\n"
    return compute(each(n, lambda j: f"x = f(x, y + {j}u);"), declared)


@kind("variables", 300)
def variables(n: int) -> str:
    return compute(each(n, lambda j: f"uint v{j} = x + {j}u; if (v{j} > y) v{j} *= y; x ^= v{j};"))


@kind("private variables", 300)
def privates(n: int) -> str:
    return compute(each(n, lambda j: f"g{j} = x + {j}u; x = g{j} * y;"), each(n, lambda j: f"uint g{j};"))


@kind("values that go round one loop", 100)
def phis(n: int) -> str:
    rotate = each(n, lambda j: f"v{j} += v{(j + 1) % n};")
    loop = f"for (uint j = 0u; j < (y & 3u); j++) {{\n{rotate}}}\n"
    return compute(each(n, lambda j: f"uint v{j} = x * {j}u;") + loop + each(n, lambda j: f"x = x * 3u + v{j};"))


@kind("loads and stores", 300)
def accesses(n: int) -> str:
    body = each(n, lambda j: f"x += b[i * {2 * n}u + {2 * j + 4}u]; b[i * {2 * n}u + {2 * j + 5}u] = x;")
    return script(shader(body), 8 * n + 4)


@kind("barriers", 200)
def barriers(n: int) -> str:
    return compute(each(n, lambda j: "s[i] = x; barrier(); x += s[i ^ 1u]; barrier();"), "shared uint s[4];\n")


@kind("float statements", 300)
def floats(n: int) -> str:
    body = each(n, lambda j: f"v = clamp(v.yzwx * 0.5 + float(x & {j}u), -8.0, 8.0);")
    return compute(f"vec4 v = vec4(x);\n{body}y = floatBitsToUint(floor(v.x + v.y + v.z + v.w));\n")


@kind("constants in a table", 1000)
def table(n: int) -> str:
    numbers = ",\n".join(f"{j * 2654435761 % 2**32}u" for j in range(n))
    return compute(f"x = t[y * 7u % {n}u];\n", f"const uint t[{n}] = uint[]({numbers});\n")


@kind("elements of a local array", 1000)
def array(n: int) -> str:
    return compute(f"uint a[{n}];\nfor (uint j = 0u; j < {n}u; j++) a[j] = x + j;\nx = a[y * 7u % {n}u];\n")


@kind("structure types", 300)
def types(n: int) -> str:
    declared = each(n, lambda j: f"struct S{j} {{ uint a; uint c[{j % 3 + 1}]; }};")
    return compute(each(n, lambda j: f"S{j} s{j}; s{j}.a = x; s{j}.c[0] = y; x = s{j}.a * 3u + s{j}.c[0];"), declared)


@kind("members of a structure", 200)
def members(n: int) -> str:
    fill, use = each(n, lambda j: f"s.m{j} = x + {j}u;"), each(n, lambda j: f"y = y * 3u + t.m{j};")
    return compute(f"S s;\n{fill}S t = s;\n{use}", "struct S {\n" + each(n, lambda j: f"uint m{j};") + "};\n")


@kind("bound buffers", 20)
def bindings(n: int) -> str:
    declared = each(n, lambda j: f"layout(std430, binding={j + 1}) buffer B{j} {{ uint b{j}[]; }};")
    buffers = each(n, lambda j: f"BUFFER b{j} DATA_TYPE uint32 SIZE 4 FILL {j}")
    bound = each(n, lambda j: f"BIND BUFFER b{j} AS storage DESCRIPTOR_SET 0 BINDING {j + 1}")
    text = compute(each(n, lambda j: f"x += b{j}[i]; b{j}[i] = x;"), declared)
    return text.replace("PIPELINE compute p\nATTACH s\n", f"{buffers}PIPELINE compute p\nATTACH s\n{bound}")


@kind("loops, in OpenCL C", 50, "cl")
def kernel(n: int) -> str:
    body = each(n, lambda j: f"for (uint j = 0; j < (y & 3); j++) if (x & j) b[i] = {step(j)}")
    return f"kernel void k(global uint* b) {{\nuint i = get_global_id(0), x = b[i], y = x + 1;\n{body}b[i] = x;\n}}\n"


@kind("ifs, in a shader without inputs", 100, "comp")
def bare_shader(n: int) -> str:
    return shader(each(n, lambda j: f"if ((x & {1 << j % 7}u) != 0u) {{ {step(j)} }} else {{ y ^= x + {j}u; }}"))


SPIRV_START = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %Block BufferBlock
OpMemberDecorate %Block 0 Offset 0
OpDecorate %b DescriptorSet 0
OpDecorate %b Binding 0
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%Block = OpTypeStruct %uint
%block = OpTypePointer Uniform %Block
%word = OpTypePointer Uniform %uint
%b = OpVariable %block Uniform
"""


def spirv(n: int, body: str) -> str:
    """The body starts from %x0 and leaves %result. It has the constants %c0 to %cN."""
    constants = each(n + 1, lambda j: f"%c{j} = OpConstant %uint {j}")
    start = "%main = OpFunction %void None %fn\n%b0 = OpLabel\n%p = OpAccessChain %word %b %c0\n%x0 = OpLoad %uint %p\n"
    end = "OpStore %p %result\nOpReturn\nOpFunctionEnd\n"
    return script(SPIRV_START + constants + start + body + end, language="SPIRV-ASM")


@kind("ifs with phis, in SPIR-V", 300)
def spirv_ifs(n: int) -> str:
    def one(j: int) -> str:
        return (
            f"%t{j} = OpULessThan %bool %x{j} %c{j}\nOpSelectionMerge %b{j + 1} None\n"
            f"OpBranchConditional %t{j} %a{j} %b{j + 1}\n%a{j} = OpLabel\n%y{j} = OpIAdd %uint %x{j} %c{j}\n"
            f"OpStore %p %y{j}\nOpBranch %b{j + 1}\n%b{j + 1} = OpLabel\n"
            f"%x{j + 1} = OpPhi %uint %y{j} %a{j} %x{j} %b{j}"
        )

    return spirv(n, each(n, one) + f"%result = OpCopyObject %uint %x{n}\n")


@kind("blocks in a row, in SPIR-V", 1000)
def spirv_blocks(n: int) -> str:
    blocks = each(n, lambda j: f"OpBranch %b{j + 1}\n%b{j + 1} = OpLabel\n%x{j + 1} = OpIAdd %uint %x{j} %c{j}")
    return spirv(n, f"{blocks}%result = OpCopyObject %uint %x{n}\n")


def ir(n: int, body: str) -> str:
    """The body starts from %x0 and leaves %xN."""
    start = "workgroup_size 4\nvariable @b storage [u32]\n%i = local_index\n%x0 = load @b[%i]\n"
    return f"{start}{body}store @b[%i], %x{n}\n.buffer b u32 1 2 3 4\n.dispatch main 1 with b\n"


@kind("instructions, in IR", 2000, "ir")
def ir_straight(n: int) -> str:
    return ir(n, each(n, lambda j: f"%x{j + 1} = {('imul', 'ixor', 'iadd')[j % 3]} %x{j}, {'%i' if j % 3 else j | 1}"))


@kind("ifs, in IR", 300, "ir")
def ir_ifs(n: int) -> str:
    def one(j: int) -> str:
        arm = f"%y{j} = iadd %x{j}, {j}\nstore @b[%i], %y{j}"
        return f"%t{j} = ult %x{j}, {j}\nif %t{j} {{\n{arm}\n}}\n%x{j + 1} = phi.u32 %y{j}, %x{j}"

    return ir(n, each(n, one))


@kind("arms of a goto region, in IR", 100, "ir")
def ir_gotos(n: int) -> str:
    def arm(j: int) -> str:
        update = f"%v{j} = load_reg $r\n%w{j} = iadd %v{j}, {j}\nstore_reg $r, %w{j}\n%t{j} = ult %w{j}, {j * j}"
        return f"arm ^a{j}:\n{update}\nif %t{j} {{ goto ^a{min(j + 2, n)} }}"

    region = f"region {{\n{each(n, arm)}arm ^a{n}:\nleave\n}}\n"
    return ir(n, f"register $r u32\nstore_reg $r, %x0\n{region}%x{n} = load_reg $r\n")


@kind("rounds of one loop", 10_000)
def rounds(n: int) -> str:
    return compute(f"for (uint j = 0u; j < {n}u; j++) x = x * 3u + j;\n")


@kind("workgroups", 1000)
def workgroups(n: int) -> str:
    return script(shader("x *= 3u;\n"), 4 * n, f"RUN p {n} 1 1\n")


@kind("dispatches", 300)
def dispatches(n: int) -> str:
    return script(shader("x *= 3u;\n"), commands=each(n, lambda j: "RUN p 1 1 1"))


@kind("shaders and pipelines", 10)
def pipelines(n: int) -> str:
    def one(j: int) -> str:
        pipeline = f"PIPELINE compute p{j}\nATTACH s{j}\nBIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0\nEND"
        return f"SHADER compute s{j} GLSL\n{shader(step(j))}END\n{pipeline}\nRUN p{j} 1 1 1"

    return "#!amber\nBUFFER b DATA_TYPE uint32 SIZE 4 FILL 1\n" + each(n, one)


@kind("EXPECT lines", 5000)
def expectations(n: int) -> str:
    return script(shader(""), n + 4, "RUN p 1 1 1\n" + each(n, lambda j: f"EXPECT b IDX {4 * j + 16} EQ {j + 4}"))


@kind("numbers in a DATA list", 100_000)
def data(n: int) -> str:
    return compute("").replace("SIZE 4 SERIES_FROM 0 INC_BY 1", "DATA\n" + each(n, str) + "END")


@kind("words of a buffer", 2_000_000)
def buffer(n: int) -> str:
    return script(shader(""), n)


@kind("words of a buffer, all written", 1_024_000)
def written_buffer(n: int) -> str:
    return script(shader("x *= 3u;\n").replace("local_size_x=4", "local_size_x=256"), n, f"RUN p {n // 256} 1 1\n")


DRAW = """#!amber
SHADER vertex v PASSTHROUGH
SHADER fragment f GLSL
#version 450
layout(location=0) out vec4 color;
layout(binding=0) uniform sampler2D picture;
void main() {{ color = texelFetch(picture, ivec2(gl_FragCoord.xy) & 7, 0); }}
END
IMAGE picture FORMAT R8G8B8A8_UNORM DIM_2D WIDTH {texels} HEIGHT 1000 FILL 7
SAMPLER nearest
BUFFER frame FORMAT B8G8R8A8_UNORM
PIPELINE graphics p
ATTACH v
ATTACH f
BIND BUFFER picture AS combined_image_sampler SAMPLER nearest DESCRIPTOR_SET 0 BINDING 0
BIND BUFFER frame AS color LOCATION 0
FRAMEBUFFER_SIZE {width} 100
END
CLEAR p
RUN p {draw}
"""


@kind("pixels", 5000)
def pixels(n: int) -> str:
    return DRAW.format(texels=8, width=n // 100, draw=f"DRAW_RECT POS 0 0 SIZE {n // 100} 100")


@kind("triangles", 400)
def triangles(n: int) -> str:
    return DRAW.format(texels=8, width=100, draw=f"DRAW_GRID POS 0 0 SIZE 100 100 CELLS {n // 40} 20")


@kind("texels of an image", 400_000)
def texels(n: int) -> str:
    return DRAW.format(texels=n // 1000, width=8, draw="DRAW_RECT POS 0 0 SIZE 8 8")
