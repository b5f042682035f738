using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Versioning;
using System.Text.RegularExpressions;
using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

/// <summary>What a commit asks of the operating system: flushes, permissions and locks.</summary>
[SupportedOSPlatform("linux")]
public sealed partial class LocalCommitTests : IDisposable
{
    private const string Command = "local-commit";
    private const string Strace = "/usr/bin/strace";
    private const string Acl = "system.posix_acl_access";

    // In the kernel's form: the owner rw, user 4321 r, the group nothing, the mask r, others nothing.
    private static readonly byte[] OneMoreReader = Convert.FromHexString(
        "02000000" + "01000600FFFFFFFF" + "02000400E1100000" + "04000000FFFFFFFF" + "10000400FFFFFFFF" + "20000000FFFFFFFF"
    );

    private readonly TempFolder _folder = new();

    public LocalCommitTests() => Assert.SkipUnless(OperatingSystem.IsLinux(), "These tests watch Linux's own calls.");

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData(
        "new/out.txt",
        @"fsync\(\d+<ROOT>\).*fsync\(\d+<([^>]*\.pieces)>\).*rename\(""\1"", ""ROOT/new/out.txt""\).*fsync\(\d+<ROOT/new>\)"
    )]
    [InlineData(
        "out/",
        @"sync_file_range\(\d+<([^>]*)>.*fsync\(\d+<\1>\).*rename\(""\1"", ""ROOT/out/part-.*fsync\(\d+<ROOT/out>\)"
            + @".*fsync\(\d+<(ROOT/out/._dryad.json.new)>\).*rename\(""\2"".*fsync\(\d+<ROOT/out>\).*_SUCCESS"
    )]
    public void Commit_FlushesTheData_ThenRenames_ThenFlushesTheFolder(string name, string order)
    {
        Assert.Equal(0, Trace(name, "-y", "-e", "trace=fsync,sync_file_range,/rename").ExitCode);
        string calls = Regex.Replace(File.ReadAllText(_folder["trace"]), @"(?<=rename)at2?|AT_FDCWD(<[^>]*>)?, ", "");
        Assert.Matches(new Regex(order, RegexOptions.Singleline), calls.Replace(_folder.Path, "ROOT"));
    }

    [Theory]
    [InlineData("out.txt")]
    [InlineData("out/")]
    public void FlushThatFails_FailsTheJob_AndLeavesTheOldOutput(string name)
    {
        WriteLines(_folder[name], WriteMode.Replace, ["old"]);
        Assert.Contains(
            "quota",
            Trace(name, "-e", "trace=fsync", "-e", "inject=fsync:error=EDQUOT").Output,
            StringComparison.OrdinalIgnoreCase
        );
        Assert.Equal(["old"], Lines(_folder[name]));
    }

    [Theory]
    [InlineData("out.txt")]
    [InlineData("out/")]
    public void Staging_IsPrivate_AndTheResultHasTheOldPermissionsGroupAndAcl(string name)
    {
        WriteLines(_folder[name], WriteMode.Replace, ["old"]);
        Assert.Equal(Describe(_folder.Write("plain", "")), Describe(Data(name)));
        Assert.SkipUnless(
            SetAttribute(Data(name), Acl, OneMoreReader, (nuint)OneMoreReader.Length, 0) == 0,
            "The file system has no ACLs."
        );
        string group = Environment.IsPrivilegedProcess ? "4321" : Run("id", "-G").Split(' ')[^1];
        Run("chgrp", group, Data(name));
        string before = Describe(Data(name));

        var sink = new LinesSink(_folder[name], new());
        using var job = new StorageJob();
        List<StagedPart> parts = job.Stage(sink, ["secret"]);
        string staging = Assert.Single(Directory.GetDirectories(_folder.Path, "*dryad-*", SearchOption.AllDirectories));
        Assert.Equal("700", Run("stat", "-c", "%a", staging));
        sink.Prepare(parts, job.Attempt()).Commit();
        sink.Cleanup(job.Attempt());
        Assert.Equal(before, Describe(Data(name)));
        Assert.Equal($"640 {group} {Convert.ToHexString(OneMoreReader)}", before);
    }

    [Fact]
    public void FileWithNoAcl_DoesNotGainItsFoldersDefault()
    {
        File.SetUnixFileMode(_folder.Write("out.txt", "old"), UnixFileMode.UserRead | UnixFileMode.UserWrite | UnixFileMode.GroupRead);
        string before = Describe(_folder["out.txt"]);
        byte[] acl = [.. OneMoreReader];
        acl[6] = 7;
        Assert.SkipUnless(
            SetAttribute(_folder.Path, "system.posix_acl_default", acl, (nuint)acl.Length, 0) == 0,
            "The file system has no ACLs."
        );
        WriteLines(_folder["out.txt"], WriteMode.Replace, ["new"]);
        WriteLines(_folder["fresh.txt"], WriteMode.Replace, ["new"]);
        Assert.Equal(before, Describe(_folder["out.txt"]));
        Assert.Equal(Describe(_folder.Write("plain", "")), Describe(_folder["fresh.txt"]));
    }

    [Fact]
    public void WithoutFlock_RacingWritersStillTakeTurns_AndALiveJobKeepsItsStaging()
    {
        Assert.True(FileLocks.FlockWorks(_folder["probe"]));
        var sink = new LinesSink(_folder["out.txt"], new());
        using var job = new StorageJob();
        List<StagedPart> parts = job.Stage(sink, ["live"]);

        Parallel.For(
            0,
            3,
            _ =>
            {
                var start = new ProcessStartInfo(
                    "dotnet",
                    [typeof(LocalCommitTests).Assembly.Location, Command, "race", _folder["out.txt"]]
                );
                start.Environment["DOTNET_SYSTEM_IO_DISABLEFILELOCKING"] = "1";
                Assert.Equal("False", Processes.Succeed(start).Trim());
            }
        );
        Assert.Equal(60, new FileInfo(_folder["out.txt.count"]).Length);

        sink.Prepare(parts, job.Attempt()).Commit();
        Assert.Equal(["live"], Lines(_folder["out.txt"]));
    }

    [Theory]
    [InlineData("ext4 /dev/sda rw", false)]
    [InlineData("nfs4 host:/a rw,local_lock=none", false)]
    [InlineData("nfs host:/a rw,nolock,local_lock=all", true)]
    [InlineData("lustre host:/a rw,localflock", true)]
    [InlineData("fuse.sshfs host:/a rw", true)]
    public void MountWhoseLocksStayOnOneMachine_IsNotTrusted(string mount, bool expected) =>
        Assert.Equal(expected, FileLocks.LocksOnOneMachine("36 35 98:0 / /mnt rw shared:1 - " + mount));

    [Theory]
    [InlineData("/shared/out/", "C:/shared/out/", "/shared/out/")]
    [InlineData("/shared/a/../out/", "//server/home/shared/out/", "/shared/out/")]
    [InlineData("//server/data/out/", "//server/data/out/", "//server/data/out/")]
    [InlineData("out/", "C:/work/out/", "C:/work/out/")]
    [InlineData("/a:/b", "/a:/b", "/a:/b")]
    public void PathFromTheRoot_GetsNoDriveFromAWindowsClient(string given, string full, string expected) =>
        Assert.Equal(expected, Uris.WithoutAddedDrive(given, full));

    [Fact]
    public void WindowsPath_IsRefusedByAWorkerThatDoesNotRunWindows() =>
        Assert.Contains("as the workers know it", Assert.Throws<DryadException>(() => FileSystem.For("C:/work/out/")).Message);

    [ModuleInitializer]
    internal static void BeTheChild()
    {
        if (Environment.GetCommandLineArgs() is not [_, Command, string task, string uri])
        {
            return;
        }

        string error = Record.Exception(() => WriteLines(uri, WriteMode.Replace, ["a"]))?.Message;
        Console.WriteLine(error ?? $"{FileLocks.FlockWorks(uri)}");
        if (task == "race")
        {
            Race(uri + ".count");
        }

        Environment.Exit(error is null ? 0 : 1);
    }

    /// <summary>Adds a byte to a file twenty times, each by a conditional write.</summary>
    private static void Race(string path)
    {
        FileSystem store = LocalFileSystem.Instance;
        for (int added = 0; added < 20;)
        {
            (byte[] Bytes, string Version)? old = store.ReadAll(path);
            added += store.WriteAll(path, [.. old?.Bytes ?? [], 0], new Precondition(old?.Version)) ? 1 : 0;
        }
    }

    private static string Run(string program, params string[] arguments) =>
        Processes.Succeed(new ProcessStartInfo(program, arguments)).Trim();

    private static string Describe(string path)
    {
        byte[] acl = new byte[256];
        return $"{Run("stat", "-c", "%a %g", path)} {Convert.ToHexString(acl, 0, (int)Math.Max(GetAttribute(path, Acl, acl, 256), 0))}";
    }

    [LibraryImport("libc", EntryPoint = "setxattr", StringMarshalling = StringMarshalling.Utf8)]
    private static partial int SetAttribute(string path, string name, byte[] value, nuint size, int flags);

    [LibraryImport("libc", EntryPoint = "getxattr", StringMarshalling = StringMarshalling.Utf8)]
    private static partial nint GetAttribute(string path, string name, [Out] byte[] value, nuint size);

    private string Data(string name) => Assert.Single(FileListing.List(_folder[name])).Uri;

    private (int ExitCode, string Output, string Errors) Trace(string name, params string[] options)
    {
        Assert.SkipUnless(
            File.Exists(Strace) && Processes.Run(new(Strace, ["true"])).ExitCode == 0,
            "strace is missing, or may not trace."
        );
        string[] child = ["dotnet", typeof(LocalCommitTests).Assembly.Location, Command, "write", _folder[name]];
        return Processes.Run(
            new ProcessStartInfo(Strace, ["-f", "--seccomp-bpf", "-s", "300", "-o", _folder["trace"], .. options, .. child])
        );
    }
}
