using System.Text;
using DryadNet.Jobs;
using DryadNet.Recording;

namespace DryadNet.Browser.Tests;

public sealed class EventLogTests : IDisposable
{
    private static readonly string Fixture = File.ReadAllText(
        Path.Combine(TestEnvironment.RepositoryRoot, "tests", "Browser", "Fixtures", "events-v1.jsonl")
    );

    private readonly LocalJobs _jobs = new();

    public void Dispose() => _jobs.Dispose();

    [Theory]
    [InlineData("events-v1.jsonl")]
    [InlineData("events-v1-origin.jsonl")]
    [InlineData("events-v1-profile.jsonl")]
    public void Fixture_IsReadAndWrittenBackUnchanged(string name)
    {
        string fixture = File.ReadAllText(Path.Combine(TestEnvironment.RepositoryRoot, "tests", "Browser", "Fixtures", name));
        var json = new JsonLines();
        LogReader.Read(Encoding.UTF8.GetBytes(fixture)).ForEach(record => LogFormat.Write(json, record));

        Assert.Equal(fixture, Encoding.UTF8.GetString(json.ToUtf8()));
    }

    [Fact]
    public void LogTornAnywhere_TellsWhatCameBefore()
    {
        byte[] bytes = Encoding.UTF8.GetBytes(Fixture);
        for (int length = Fixture.IndexOf('\n') + 1; length < bytes.Length; length += 7)
        {
            var job = RecordedJob.Read(new StoredLog(bytes.AsMemory(0, length), IsBeingWritten: false));

            Assert.Equal(JobState.Failed, job.Status.State);
            Assert.Contains("ended before the job did", job.Error.Message);
        }

        RecordedJob running = RecordedJob.Read(new StoredLog(bytes.AsMemory(0, bytes.Length - 1), IsBeingWritten: true));
        Assert.Equal((JobState.Running, 2), (running.Status.State, running.Attempts.Count));
    }

    [Theory]
    [InlineData("\"version\":1", "\"version\":2", "has version 2")]
    [InlineData("\"attempt\":2", "\"attempt\":x", "damaged at line 5")]
    public void LogThatCannotBeRead_IsRefused(string good, string bad, string message) =>
        Assert.Contains(
            message,
            Assert.Throws<DryadException>(() => LogReader.Read(Encoding.UTF8.GetBytes(Fixture.Replace(good, bad)))).Message
        );

    [Fact]
    public void LocalJob_IsRecordedPrivately_WithItsLambdasCodeAndAttempts()
    {
        using DryadContext context = _jobs.Open(new() { PartitionBytes = 1 });

        Assert.Equal(7, context.Range(0, 1000, 4).GroupBy(n => n % 7).Select(group => group.Count()).ToArray().Length);

        RecordedJob job = _jobs.Last;
        Assert.Equal(JobState.Succeeded, job.Status.State);
        Assert.Contains(job.Stages.SelectMany(stage => stage.Plan.Steps), step => step.Contains("n % 7"));
        Assert.All(job.Stages, stage => Assert.Contains($"class {stage.Plan.Program.Split('.')[^1]}", job.Plan.Code));
        Assert.Equal(job.Status.Stages.Select(stage => stage.Vertices), job.Stages.Select(stage => stage.Winners.Count()));
        Assert.Equal(7, job.Stages[^1].Winners.Sum(attempt => attempt.End.RowsWritten));
        if (!OperatingSystem.IsWindows())
        {
            foreach (string path in Directory.GetFileSystemEntries(_jobs.Logs.FolderOf(job.Id)).Append(_jobs.Logs.Root))
            {
                Assert.Equal(0, (int)File.GetUnixFileMode(path) & 0b111_111);
            }
        }
    }

    [Fact]
    public void RecordingOff_OrAFolderThatCannotBeMade_LeavesNoLog_AndTheJobRuns()
    {
        using DryadContext off = _jobs.Open(new() { RecordJobs = false });
        using var blocked = DryadContext.Local(new() { JobsDirectory = _jobs.Folder.Write("file", "") });

        Assert.Equal((45, 45), (off.Range(0, 10).Sum(), blocked.Range(0, 10).Sum()));
        Assert.Null(_jobs.Logs.Find(LogFolder.Last));
        Assert.Equal(["file"], _jobs.Folder.Files());
    }

    [Fact]
    public void Trimming_KeepsTheLatestWithinEachBound_AndWhatRuns_AndWhatIsNoJob()
    {
        string root = _jobs.Logs.Root;
        string Job(int hoursOld, int bytes = 1, string mark = "other")
        {
            string id = $"{hoursOld:x12}";
            string log = _jobs.Folder.Write($"jobs/{id}/{LogFolder.EventsFile}", new string('x', bytes));
            File.SetLastWriteTimeUtc(log, DateTime.UtcNow.AddHours(-hoursOld));
            _jobs.Folder.Write($"jobs/{id}/{mark}", "");
            return id;
        }

        string[] kept = [Job(1, mark: LogFolder.BriefFile), Job(3), Job(5), Job(90, mark: LogFolder.LockFile)];
        _ = (Job(2, mark: LogFolder.BriefFile), Job(4, bytes: 2000), Job(6));
        _jobs.Folder.Write("jobs/notes/mine.txt", "");
        using (File.OpenHandle(Path.Combine(root, kept[3], LogFolder.LockFile), share: FileShare.None))
        {
            new Retention
            {
                Jobs = 2,
                BriefJobs = 1,
                Bytes = 1000,
            }.Trim(root);
        }

        Assert.Equal(kept, _jobs.Logs.Ids().Order());
        new Retention { Age = TimeSpan.FromHours(4) }.Trim(root);
        Assert.Equal(kept[..2], _jobs.Logs.Ids().Order());
        Assert.True(File.Exists(_jobs.Folder["jobs/notes/mine.txt"]));
    }

    [Fact]
    public void Trimming_SparesKitsAndTheUsersFiles_AndRemovesOrphanedKits()
    {
        string[] spared =
        [
            "00000000000a/events.jsonl",
            "00000000000a/replay.zip",
            "00000000000b/mine.txt",
            "00000000000c/deep/events.jsonl",
            "00000000000d/replay.zip.partial",
        ];
        foreach (string file in spared.Concat(["00000000000b/events.jsonl", "00000000000e/events.jsonl", "00000000000e/brief"]))
        {
            _jobs.Folder.Write(file, "x");
        }

        File.SetLastWriteTimeUtc(_jobs.Folder.Write("00000000000f/replay.zip.partial", "x"), DateTime.UtcNow.AddHours(-2));

        // A stamp that cannot be written.
        Directory.CreateDirectory(_jobs.Folder["trimmed"]);
        new Retention { Jobs = 0, BriefJobs = 0 }.Trim(_jobs.Folder.Path);

        Assert.Equal(spared, _jobs.Folder.Files());
        Assert.False(Directory.Exists(_jobs.Folder["00000000000e"]) || Directory.Exists(_jobs.Folder["00000000000f"]));
    }

    [Fact]
    public void LoopOfSmallJobs_LeavesABoundedNumberOfLogs_AndSparesAFailedJob()
    {
        using DryadContext context = _jobs.Open(new() { MaxAttempts = 1 });
        string failed = Assert.Throws<DryadJobException>(() => context.Range(0, 10).Sum(n => 1 / n)).JobId;

        for (int i = 0; i < 300; i++)
        {
            Assert.Equal(45, context.Range(0, 10).Sum());
        }

        Eventually.Holds(() => _jobs.Logs.Find(LogFolder.Last) is not null && _jobs.Logs.Ids().Count() <= 120, "the logs to be trimmed");
        RecordedAttempt attempt = RecordedJob.Read(_jobs.Logs.Find(failed)).Attempts.First(attempt => attempt.HasFailed);
        Assert.StartsWith("System.DivideByZeroException", attempt.End.Failure.Type);
    }
}
