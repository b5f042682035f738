using System.Collections.Concurrent;
using System.Diagnostics;

namespace DryadNet.Tests.Storage;

/// <summary>However a job fails, it says why, the old output is intact, and nothing else is left.</summary>
public sealed class FailedOutputTests : IDisposable
{
    private static readonly ConcurrentDictionary<string, CancellationTokenSource> Cancellations = [];

    private readonly TempFolder _output = new();
    private readonly TempFolder _scratch = new();
    private readonly List<string> _mounts = [];

    public static TheoryData<string> FileAndFolder => ["out.txt", "out/"];

    public void Dispose()
    {
        _mounts.ForEach(folder => Assert.True(Run("umount", "--lazy", folder)));
        _output.Dispose();
        _scratch.Dispose();
    }

    [Theory]
    [MemberData(nameof(FileAndFolder))]
    public void MissingFile(string name) =>
        Assert.Contains(
            $"No file matches '{_output["missing.txt"]}'",
            Fails<DryadException>(
                name,
                context => Numbers(context).Concat(context.ReadLines(_output["missing.txt"])).WriteLines(_output[name])
            ).Message
        );

    [Theory]
    [MemberData(nameof(FileAndFolder))]
    public void ExceptionInALambda(string name) =>
        Assert.Contains(
            "the last number",
            Fails<DryadJobException>(name, context => Numbers(context).Select(line => Refuse(line)).WriteLines(_output[name])).Message
        );

    [Theory]
    [MemberData(nameof(FileAndFolder))]
    public void Cancellation(string name)
    {
        using CancellationTokenSource cancellation = Cancellations[name] = new();
        Fails<OperationCanceledException>(
            name,
            context => context.Range(0, long.MaxValue, 4).Select(n => CancelAt(n, name)).WriteLines(_output[name], null, cancellation.Token)
        );
    }

    [Theory]
    [MemberData(nameof(FileAndFolder))]
    public void FullOutputDisk(string name)
    {
        MountSmallDisk(_output.Path);
        string message = Fails<DryadException>(name, context => Numbers(context).WriteLines(_output[name])).Message;
        Assert.Contains($"Cannot write to the folder '{_output.Path}/", message);
        Assert.Contains("free space", message);
    }

    [Fact]
    public void ReadOnlyOutputDisk()
    {
        MountSmallDisk(_output.Path);
        DryadException error = Fails<DryadException>(
            "out.txt",
            context =>
            {
                Assert.True(Run("mount", "-o", "remount,ro", _output.Path));
                Numbers(context).WriteLines(_output["out.txt"]);
            }
        );
        Assert.Contains($"Cannot write to the folder '{_output.Path}/'", error.Message);
    }

    [Fact]
    public void FullScratchDisk()
    {
        MountSmallDisk(_scratch.Path);
        DryadException error = Fails<DryadException>(
            "out.txt",
            context => Numbers(context).OrderDescending(StringComparer.Ordinal).WriteLines(_output["out.txt"])
        );
        Assert.Contains(_scratch.Path, error.Message);
    }

    [Fact]
    public void OneOutputThatCannotBeWritten_KeepsTheOthersFromCommitting() =>
        Assert.Contains(
            "already exists",
            Fails<DryadException>(
                "out/",
                context =>
                    context
                        .Submit(
                            DryadOutput.Table(Numbers(context), _output["new/table"]),
                            DryadOutput.Lines(Numbers(context), _output["out/"], new() { Mode = WriteMode.ErrorIfExists })
                        )
                        .Wait()
            ).Message
        );

    private static IQueryable<string> Numbers(DryadContext context) => context.Range(0, 300_000, 4).Select(n => "number " + n);

    private static string Refuse(string line) => line == "number 299999" ? throw new InvalidOperationException("the last number") : line;

    private static string CancelAt(long n, string name)
    {
        if (n == 100_000)
        {
            Cancellations[name].Cancel();
        }

        return "";
    }

    private static bool Run(string program, params string[] arguments) =>
        Processes.Run(new ProcessStartInfo(program, arguments)).ExitCode == 0;

    private void MountSmallDisk(string folder)
    {
        TestEnvironment.Require(
            OperatingSystem.IsLinux() && Environment.IsPrivilegedProcess && Run("mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", folder),
            "A small disk needs Linux and the right to mount."
        );
        _mounts.Add(folder);
    }

    private TException Fails<TException>(string name, Action<DryadContext> job)
        where TException : Exception
    {
        using DryadContext context = DryadContext.Local(new() { ScratchDirectory = _scratch.Path, MemoryBytes = 1 << 20 });
        context.From(["old"]).WriteLines(_output[name]);
        string[] before = Entries();
        TException error = Assert.ThrowsAny<TException>(() => job(context));
        Assert.Equal(before, Entries());
        Assert.Equal(["old"], context.ReadLines(_output[name]));
        context.Dispose();
        Assert.Empty(Directory.GetFileSystemEntries(_scratch.Path));
        return error;

        string[] Entries() => [.. Directory.GetFileSystemEntries(_output.Path, "*", SearchOption.AllDirectories).Order()];
    }
}
