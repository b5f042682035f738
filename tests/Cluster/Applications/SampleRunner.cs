namespace DryadNet.Cluster.Tests;

/// <summary>Runs a sample as a process, in a folder of its own, against "debug", "local" or "cluster".</summary>
internal sealed class SampleRunner(SharedCluster shared) : IDisposable
{
    public TempFolder Folder { get; } = new();

    public static string[] Sample(string name, params string[] arguments) => ChildProcess.Built($"samples/{name}", name, arguments);

    /// <summary>The output of a run that must succeed.</summary>
    public string Succeed(string target, string[] command)
    {
        string output = ChildProcess.Succeed(InFolder(command), Variables(target));
        if (target == "cluster")
        {
            Assert.Equal(Path.GetFileNameWithoutExtension(command[1]), shared.Cluster.Jobs()[^1].Program);
            shared.Cluster.AssertNothingLeft();
        }

        return output;
    }

    /// <summary>The message of a run that must fail without a stack trace.</summary>
    public string Fail(string target, string[] command, int exitCode = 1)
    {
        (int code, _, string errors) = ChildProcess.Run(InFolder(command), Variables(target));
        Assert.True(code == exitCode, $"It exited with {code}:\n{errors}");
        Assert.DoesNotContain("   at ", errors);
        return errors;
    }

    public void Dispose() => Folder.Dispose();

    private string[] InFolder(string[] command) => ["env", "-C", Folder.Path, .. command];

    private Dictionary<string, string> Variables(string target) =>
        new(shared.Cluster.Variables)
        {
            ["DRYADNET_TARGET"] = target == "cluster" ? shared.Cluster.Url : target,
            ["LC_ALL"] = "en_US.UTF-8",
        };
}
