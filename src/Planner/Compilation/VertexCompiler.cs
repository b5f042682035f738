using System.Reflection;

namespace DryadNet.Planner.Compilation;

/// <summary>Turns generated C# into a loaded assembly, through the caches that the whole process shares.</summary>
internal static class VertexCompiler
{
    /// <summary>The name, and namespace, of every generated assembly. The engine's internals are visible to it.</summary>
    private const int MaxLoadedAssemblies = 128;
    private static readonly CodeCache Cache = new(MaxLoadedAssemblies, DiskCodeCache.ForUser());

    /// <summary>How often Roslyn has run in this process.</summary>
    public static int Compilations => Cache.Compilations;

    /// <exception cref="DryadPlanException">The source does not compile.</exception>
    public static CompiledCode Compile(string source, IReadOnlyCollection<Assembly> references) => Cache.Get(source, references);
}
