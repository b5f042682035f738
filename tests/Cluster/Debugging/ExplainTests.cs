using System.Text.Json.Nodes;
using System.Text.RegularExpressions;

namespace DryadNet.Cluster.Tests;

public sealed class ExplainTests
{
    [Fact]
    public void MermaidLabels_HoldNoMarkup_AndReadAsTheStepsInJson()
    {
        const string Hostile = "\"]-->x[`<img src=y>`]\n%%{init}%% #quot; click s0 🦉";
        using var context = DryadContext.Local();
        IQueryable<int> query = context.ReadLines($"/data/{Hostile}.txt").GroupBy(line => line).Select(group => group.Count());
        string[] labels =
        [
            .. Regex.Matches(query.Explain(ExplainFormat.Mermaid), "(?m)^  s\\d+\\[\"(.*)\"\\]$").Select(node => node.Groups[1].Value),
        ];
        Assert.All(labels, label => Assert.Matches(@"^([\p{L}\d .,]|#\d+;|<br/>)+$", label));

        string[] shown =
        [
            .. labels
                .SelectMany(label => label.Split("<br/>"))
                .Select(line => Regex.Replace(line, @"#(\d+);", code => char.ConvertFromUtf32(int.Parse(code.Groups[1].Value)))),
        ];
        JsonArray stages = JsonNode.Parse(query.Explain(ExplainFormat.Json))["stages"].AsArray();
        Assert.Equal(stages.SelectMany(stage => stage["steps"].AsArray()).Select(step => (string)step), shown);
        Assert.Contains(shown, line => line.Contains("<img src=y>") && line.Contains("🦉"));
    }
}
