using System.Reflection;
using System.Runtime.Loader;
using DryadNet.Protocol;

namespace DryadNet.Remote;

/// <summary>A job's generated code, bound to the shipped assemblies. It is unloaded once nothing refers to it.</summary>
internal sealed class VertexAssembly : AssemblyLoadContext
{
    public VertexAssembly(byte[] image)
        : base("vertices", isCollectible: true) => Assembly = LoadFromStream(new MemoryStream(image, writable: false));

    public Assembly Assembly { get; }

    protected override Assembly Load(AssemblyName assemblyName) =>
        GetLoadContext(typeof(VertexAssembly).Assembly)!.LoadFromAssemblyName(assemblyName);
}

/// <summary>The vertex assemblies that a host used last, so that a loop of jobs is compiled to machine code once. Thread-safe.</summary>
internal sealed class VertexAssemblies
{
    private const int MostKept = 64;

    private readonly OrderedDictionary<BlobId, VertexAssembly> _kept = [];

    public VertexAssembly Load(BlobId id, Func<BlobId, byte[]> read)
    {
        lock (_kept)
        {
            VertexAssembly code = _kept.Remove(id, out VertexAssembly? warm) ? warm : new VertexAssembly(read(id));
            _kept.Add(id, code);
            if (_kept.Count > MostKept)
            {
                _kept.RemoveAt(0);
            }

            return code;
        }
    }
}
