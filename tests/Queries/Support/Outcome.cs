using System.Collections;

namespace DryadNet.Tests;

/// <summary>What a query gave, or threw, in a form that can be compared.</summary>
internal sealed record Outcome(string Text, Exception? Error)
{
    /// <param name="run">Returns a query, which is then enumerated, or any other value.</param>
    /// <param name="ordered">Whether the order of a query's elements counts.</param>
    public static Outcome Of(Func<object?> run, bool ordered = true)
    {
        try
        {
            object? result = run();
            if (result is not IQueryable)
            {
                return new(Canonical.Show(result), null);
            }

            List<string> elements = [];
            foreach (object? element in (IEnumerable)result)
            {
                elements.Add(Canonical.Show(element));
            }

            return new($"[{string.Join(", ", ordered ? elements : elements.Order(StringComparer.Ordinal))}]", null);
        }
        catch (Exception error)
        {
            return new($"throws {error.GetType().Name}", error);
        }
    }

    /// <summary>With the cause of a failed job in place of its wrapper.</summary>
    public Outcome Unwrapped() =>
        Error is DryadJobException { InnerException: { } cause } ? new($"throws {cause.GetType().Name}", Error) : this;

    /// <summary>Null if this is the expected outcome, and otherwise both from where they part.</summary>
    public string? Difference(Outcome expected)
    {
        if (Text == expected.Text && Error is not DryadPlanException)
        {
            return null;
        }

        int start = Math.Max(0, Text.AsSpan().CommonPrefixLength(expected.Text) - 200);
        return $"expected {Excerpt(expected.Text)}\nactual   {Excerpt(Text)}\n{Error ?? expected.Error}";

        string Excerpt(string text) => (start > 0 ? "…" : "") + text[start..Math.Min(text.Length, start + 600)];
    }
}
