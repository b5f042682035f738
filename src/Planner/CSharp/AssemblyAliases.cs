using System.Reflection;

namespace DryadNet.Planner.CSharp;

/// <summary>
/// How generated code reaches an assembly. The framework and the engine share the global namespace. Every other
/// assembly is behind an extern alias, so that its types cannot collide with theirs or with one another.
/// </summary>
internal static class AssemblyAliases
{
    public static string NameOf(Assembly assembly)
    {
        // GetName would load the culture data, which a program may otherwise never need.
        string fullName = assembly.FullName!;
        return fullName[..fullName.IndexOf(", Version=", StringComparison.Ordinal)];
    }

    public static string Of(Assembly assembly) =>
        Identifiers.Escape(NameOf(assembly).Replace("_", "__").Replace('.', '_')).Replace(Identifiers.EscapeMark, '_').TrimStart('@')
        + "_dll";

    public static string Declaration(Assembly assembly) => $"extern alias {Of(assembly)};";

    public static bool IsEngine(Assembly assembly) =>
        NameOf(assembly) is "DryadNet" or "DryadNet.Abstractions" or "DryadNet.Vertex" or "DryadNet.Storage" or "DryadNet.Planner";

    public static bool IsGlobal(Assembly assembly) =>
        IsEngine(assembly) || NameOf(assembly) is "MessagePack" || NameOf(assembly).StartsWith("System.", StringComparison.Ordinal);
}
