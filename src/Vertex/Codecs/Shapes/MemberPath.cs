namespace DryadNet.Vertex;

/// <summary>The members that lead from a value to something inside it.</summary>
internal sealed class MemberPath(MemberPath? parent, string name)
{
    private const int MaxShown = 12;

    private MemberPath? Parent { get; } = parent;

    private string Name { get; } = name;

    /// <summary>A phrase such as "Order.Log.Output has the type FileStream, which is a stream".</summary>
    public static string Describe(Type root, MemberPath? path, Type offender, string reason)
    {
        List<string> names = [];
        for (; path != null; path = path.Parent)
        {
            if (path.Name.Length > 0)
            {
                names.Add(path.Name == "[]" ? path.Name : "." + path.Name);
            }
        }

        names.Reverse();
        string members = string.Concat(
            names.Count > MaxShown ? [.. names[..(MaxShown / 2)], ".(more)", .. names[^(MaxShown / 2)..]] : names
        );
        return names.Count == 0
            ? $"{offender.Display()} is {reason}"
            : $"{root.Display()}{members} has the type {offender.Display()}, which is {reason}";
    }
}
