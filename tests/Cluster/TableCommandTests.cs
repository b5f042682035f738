using System.Text.Json.Nodes;

namespace DryadNet.Cluster.Tests;

public sealed class TableCommandTests
{
    [Fact]
    public void Table_IsDescribed_AndADamagedPartIsNamed()
    {
        using var folder = new TempFolder();
        using var context = DryadContext.Debug();
        context.Range(0, 10, 2).Select(n => new { Id = n, Name = "n" + n }).ToDryadTable(folder.Path);
        (int code, string output, string errors) = ChildProcess.Run(ChildProcess.Dryad("table", folder.Path));
        Assert.Equal((0, ""), (code, errors));
        Assert.Matches(@"(?s)Rows +10\n.*Id +Int64\nName +String\n.*2 of 2 parts are sound", output);

        string part = folder[folder.Files()[^1]];
        File.WriteAllBytes(part, [.. File.ReadAllBytes(part).Select((value, at) => at == 30 ? (byte)~value : value)]);
        (code, output, _) = ChildProcess.Run(ChildProcess.Dryad("table", folder.Path, "--json"));
        Assert.Equal((1, 10), (code, (int)JsonNode.Parse(output)["rows"]));
        Assert.Contains($"'{part}' is damaged", (string)Assert.Single(JsonNode.Parse(output)["problems"].AsArray()));
    }
}
