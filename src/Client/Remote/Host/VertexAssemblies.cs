using System.Reflection;
using System.Runtime.Loader;

namespace DryadNet.Remote;

/// <summary>A job's generated code, bound to the shipped assemblies. It is unloaded once nothing refers to it.</summary>
internal sealed class VertexAssembly : AssemblyLoadContext
{
    public VertexAssembly(string path)
        : base(path, isCollectible: true)
    {
        using FileStream image = File.OpenRead(path);
        Assembly = LoadFromStream(image);
    }

    public Assembly Assembly { get; }

    protected override Assembly Load(AssemblyName assemblyName) => GetLoadContext(typeof(VertexAssembly).Assembly)!.LoadFromAssemblyName(assemblyName);
}

/// <summary>The vertex assemblies that a host used last, so that a loop of jobs is compiled to machine code once. Thread-safe.</summary>
internal sealed class VertexAssemblies
{
    private const int MostKept = 64;

    private readonly OrderedDictionary<string, VertexAssembly> _kept = [];

    public VertexAssembly Load(string path)
    {
        lock (_kept)
        {
            VertexAssembly code = _kept.Remove(path, out VertexAssembly? warm) ? warm : new VertexAssembly(path);
            _kept.Add(path, code);
            if (_kept.Count > MostKept)
            {
                _kept.RemoveAt(0);
            }

            return code;
        }
    }
}
