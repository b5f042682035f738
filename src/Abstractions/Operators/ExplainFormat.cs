namespace DryadNet;

/// <summary>How Explain shows a query.</summary>
public enum ExplainFormat
{
    /// <summary>The stages and their operators.</summary>
    Text = 0,

    /// <summary>The stages and their operators, as JSON.</summary>
    Json = 1,

    /// <summary>The stages as a Mermaid flowchart.</summary>
    Mermaid = 2,

    /// <summary>The generated C#.</summary>
    Code = 3,
}
