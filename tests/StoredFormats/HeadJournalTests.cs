using System.Diagnostics;
using System.Text.Json.Nodes;
using DryadNet.Packaging.Tests;

namespace DryadNet.StoredFormats.Tests;

/// <summary>The fixture is the journal of a head that was killed in the middle of a job.</summary>
public sealed class HeadJournalTests : IDisposable
{
    private const string Job = "8ab26b4f389b";

    private readonly Shell _shell = new() { Variables = { ["DRYADNET_TOKEN"] = $"{Guid.NewGuid():N}{Guid.NewGuid():N}" } };
    private readonly TempFolder _state = Fixture.Copy("journal-v1");

    public HeadJournalTests() => Directory.Move(_state["journal-v1"], _state["journal"]);

    private string[] Head => [Fixture.Tool, "head", "--listen", "http://127.0.0.1:0", "--state", _state.Path];

    public void Dispose()
    {
        _shell.Dispose();
        _state.Dispose();
    }

    // A job's program has its own copy of DryadNet, so only a head that speaks its protocol can go on with it.
    [Fact]
    public void Job_IsListed_AndIsResumedUnlessTheProtocolHasChanged()
    {
        JsonNode job = Assert.Single(StartAndList().Jobs);

        Assert.Equal((Job, "DryadNet.ClusterClient"), ((string)job["id"], (string)job["program"]));
        Assert.Equal(new DateTime(2027, 1, 2), ((DateTimeOffset)job["submitted"]).UtcDateTime.Date);
        bool isResumed = File.Exists(_state[$"journal/job-{Job}"]);
        Assert.Equal(
            isResumed ? null : $"Job {Job} could not be resumed when the head restarted. Another release of DryadNet wrote the journal.",
            (string)job["error"]
        );
    }

    [Fact]
    public void NewerVersion_IsRefused_AndLeftAsItIs()
    {
        string path = _state[$"journal/job-{Job}"];
        byte[] bytes = File.ReadAllBytes(path);
        bytes[8] = 2;
        File.WriteAllBytes(path, bytes);

        (int code, _, string errors) = _shell.Run("dotnet", Head);

        Assert.Equal(1, code);
        Assert.Contains("has version 2, and this release reads version 1", errors);
        Assert.Equal(bytes, File.ReadAllBytes(path));
        Assert.Equal(4, Directory.GetFiles(_state["journal"]).Length);
    }

    [Fact]
    public void NotesOfUnfinishedJobs_FromRelease010_AreDroppedAndLogged()
    {
        string note = Directory.GetFiles(Fixture.PathOf("unfinished-v1")).Single();
        string copy = Path.Combine(Directory.CreateDirectory(_state["unfinished"]).FullName, Path.GetFileName(note));
        File.Copy(note, copy);

        Assert.Contains($"Dropping '{copy}'", StartAndList().Log);
        Assert.False(Directory.Exists(_state["unfinished"]));
    }

    private (JsonArray Jobs, string Log) StartAndList()
    {
        var start = new ProcessStartInfo("dotnet", [.. Head, "--lease", "1h"])
        {
            RedirectStandardOutput = true,
            RedirectStandardError = true,
        };
        start.Environment["DRYADNET_TOKEN"] = _shell.Variables["DRYADNET_TOKEN"];
        using var head = Process.Start(start);
        JsonArray jobs;
        try
        {
            string url = head.StandardOutput.ReadLine()["Listening on ".Length..];
            jobs = JsonNode.Parse(_shell.Dotnet(Fixture.Tool, "jobs", "--json", "--head", url)).AsArray();
        }
        finally
        {
            head.Kill();
            head.WaitForExit();
        }

        return (jobs, head.StandardError.ReadToEnd());
    }
}
