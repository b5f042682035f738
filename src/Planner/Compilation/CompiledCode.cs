using System.Reflection;

namespace DryadNet.Planner.Compilation;

/// <summary>A generated assembly: loaded, as the bytes to ship, and with the assemblies that it was compiled against.</summary>
internal sealed record CompiledCode(Assembly Assembly, ReadOnlyMemory<byte> Image, IReadOnlyList<Assembly> References);
