using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using DryadNet.Planner.Compilation;
using DryadNet.Planner.CSharp;

namespace DryadNet.Planner.Tests;

public sealed class CodeCacheTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void SameSource_CompilesOnce_AlsoFromManyThreads()
    {
        var cache = new CodeCache(4, disk: null);
        CompiledCode[] results = [.. Enumerable.Range(0, 8).AsParallel().Select(_ => cache.Get(Returning("1"), []))];
        Assert.Single(results.Distinct());
        Assert.Equal(1, cache.Compilations);
    }

    [Fact]
    public void Image_IsDeterministic() =>
        Assert.Equal(
            new CodeCache(1, null).Get(Returning("1"), []).Image.ToArray(),
            new CodeCache(1, null).Get(Returning("1"), []).Image.ToArray()
        );

    [Fact]
    public void Disk_ServesAnotherCache_UnlessDamaged()
    {
        Assert.Equal([1, 0], [CompilationsWithDisk(), CompilationsWithDisk()]);
        string path = _folder[Assert.Single(_folder.Files())];
        byte[] file = File.ReadAllBytes(path);
        file[^100] ^= 1;
        File.WriteAllBytes(path, file);
        Assert.Equal([1, 0], [CompilationsWithDisk(), CompilationsWithDisk()]);
    }

    [Fact]
    public void Disk_ThatCannotBeWritten_OnlyCostsTime()
    {
        _folder.Write("code-v1", "a file in the folder's place");
        Assert.Equal([1, 1], [CompilationsWithDisk(), CompilationsWithDisk()]);
    }

    [Fact]
    public void Disk_ThatOthersCanWrite_IsNotTrusted()
    {
        CompilationsWithDisk();
        if (!OperatingSystem.IsWindows())
        {
            File.SetUnixFileMode(_folder["code-v1"], File.GetUnixFileMode(_folder["code-v1"]) | UnixFileMode.OtherWrite);
            Assert.Equal(1, CompilationsWithDisk());
        }
    }

    [Fact]
    public void Disk_StaysBounded()
    {
        var disk = new DiskCodeCache(_folder.Path, maxBytes: 1000);
        for (uint key = 0; key < 500; key++)
        {
            disk.Write(key, new byte[100]);
        }

        Assert.InRange(_folder.Files().Length, 1, 80);
    }

    [Fact]
    public void Disk_DropsWhatWasNotUsedForAMonth_HoweverOldTheRestIs()
    {
        var disk = new DiskCodeCache(_folder.Path);
        disk.Write(1, [1]);
        disk.Write(2, [2]);
        Array.ForEach(_folder.Files(), file => File.SetLastWriteTimeUtc(_folder[file], DateTime.UtcNow.AddDays(-31)));
        Assert.NotNull(disk.Read(1));

        new DiskCodeCache(_folder.Path).Write(3, [3]);

        Assert.Equal((true, false), (disk.Read(1) is not null, disk.Read(2) is not null));
    }

    [Theory]
    [InlineData("")]
    [InlineData("library, and more")]
    [InlineData("librarz")]
    public void UnpackedLibrary_IsWrittenAgain_IfDamaged(string damaged)
    {
        var disk = new DiskCodeCache(_folder.Path);
        string Unpack() => disk.Unpack("a.dll", new MemoryStream("library"u8.ToArray()));
        File.WriteAllText(Unpack(), damaged);
        Assert.Equal("library", File.ReadAllText(Unpack()));
    }

    [Fact]
    public void Rehearsal_Compiles() => Assert.NotEmpty(VertexCompiler.Rehearse());

    [Fact]
    public void Disk_ReadsTheStoredFormat()
    {
        var disk = new DiskCodeCache(_folder.Path);
        disk.Write(7, [0]);
        File.Copy(
            Path.Combine(TestEnvironment.RepositoryRoot, "tests/Planner/Compilation/Fixtures/code-v1.bin"),
            _folder[_folder.Files()[0]],
            overwrite: true
        );
        Assert.Equal("image"u8.ToArray(), disk.Read(7));
    }

    [Fact]
    public void EvictedCode_KeepsWorking_ThenUnloads()
    {
        WeakReference evicted = RunAfterEviction();
        for (int i = 0; i < 100 && evicted.IsAlive; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }

        Assert.False(evicted.IsAlive);
    }

    [Fact]
    public void Code_BindsToTheAssemblyGiven_InWhicheverContext()
    {
        var cache = new CodeCache(4, disk: null);
        Assembly copy = new AssemblyLoadContext("plugin").LoadFromAssemblyPath(typeof(Secret).Assembly.Location);
        foreach (Type type in (Type[])[typeof(Secret), copy.GetType(typeof(Secret).FullName)])
        {
            var names = new TypeNames();
            string body = Returning($"new {names.Of(type)}()");
            Assert.Same(type, Run(cache.Get(names.Prologue() + body, names.Assemblies)).GetType());
        }
    }

    [Fact]
    public void Code_DeclaresWithPrivateTypes_AndUsesTheEngineAndMessagePack()
    {
        var names = new TypeNames();
        string body = $$"""
            public struct Row { public {{names.Of(typeof(Secret))}} A; public {{names.Of(new { A = 1 }.GetType())}} B; }
            internal abstract class Program : {{names.Of(typeof(Vertex.VertexProgram))}};
            {{Returning("new MessagePack.MessagePackReader(new byte[] { 5 }).ReadInt32() + new Row { A = new() }.A._value")}}
            """;
        Assert.Equal(7, Run(new CodeCache(1, null).Get(names.Prologue() + body, names.Assemblies)));
    }

    [Fact]
    public void Error_ShowsTheDiagnosticAndTheLine()
    {
        string message = Assert.Throws<DryadPlanException>(() => new CodeCache(1, null).Get(Returning("missing + 1"), [])).Message;
        Assert.Contains("CS0103", message);
        Assert.Contains("missing + 1", message);
    }

    private static string Returning(string value) => $"public static class Entry {{ public static object Run() => {value}; }}";

    private static object Run(CompiledCode code) =>
        code.Assembly.GetTypes().Single(t => t.Name == "Entry").GetMethod("Run").Invoke(null, null);

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static WeakReference RunAfterEviction()
    {
        var cache = new CodeCache(1, disk: null);
        CompiledCode first = cache.Get(
            Returning("new System.Numerics.BigInteger(3).ToString()"),
            [typeof(System.Numerics.BigInteger).Assembly]
        );
        cache.Get(Returning("2"), []);
        GC.Collect();
        GC.WaitForPendingFinalizers();
        Assert.Equal("3", Run(first));
        return new WeakReference(first.Assembly);
    }

    private int CompilationsWithDisk()
    {
        var cache = new CodeCache(4, new DiskCodeCache(_folder.Path));
        Assert.Equal(1, Run(cache.Get(Returning("1"), [])));
        return cache.Compilations;
    }

    private sealed class Secret
    {
        private readonly int _value = 2;

        public override int GetHashCode() => _value;
    }
}
