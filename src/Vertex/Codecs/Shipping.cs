using System.Reflection;

namespace DryadNet.Vertex;

/// <summary>Tells before a job starts whether values can travel. None of this loads MessagePack.</summary>
internal static class Shipping
{
    /// <summary>
    /// Null if values of this type can travel, as far as declared types tell; else a phrase that names the member at fault.
    /// </summary>
    public static string? Refusal(Type type) => TypeSurvey.Of(type).Refusal;

    /// <summary>Null if this value can travel; else a phrase that names the member at fault. Iterators are not run.</summary>
    public static string? Refusal(object? value) =>
        value is null || TypeSurvey.Of(value.GetType()).IsClosed ? null : new ValueWalker(value, runsSequences: false).Refusal;

    /// <summary>Whether only those of an object's fields that the code reads should travel.</summary>
    public static bool GoesInParts(object value) =>
        !TypeSurvey.Of(value.GetType()).IsClosed
        && new ValueWalker(value, runsSequences: false) is var walker
        && (walker.Refusal is not null || walker.Types.Any(IsSentOnlyIfRead));

    /// <summary>A configuration may hold secrets that the job has no use for, and a token would cancel the job.</summary>
    public static bool IsSentOnlyIfRead(Type type) => type == typeof(CancellationToken) || IsConfiguration(type);

    public static bool HoldsConfiguration(object? value) =>
        value is not null
        && (
            IsConfiguration(value.GetType())
            || (!TypeSurvey.Of(value.GetType()).IsClosed && new ValueWalker(value, runsSequences: false).Types.Any(IsConfiguration))
        );

    /// <summary>The assemblies of the types and methods in a value, those of the class library included.</summary>
    public static IReadOnlySet<Assembly> AssembliesOf(object? value)
    {
        HashSet<Assembly> assemblies = [];
        if (value is null)
        {
            return assemblies;
        }

        HashSet<Type> types = [];
        var walker = new ValueWalker(
            value,
            runsSequences: true,
            found =>
            {
                Add(found as Type);
                if (found is Assembly assembly)
                {
                    assemblies.Add(assembly);
                }
            }
        );
        foreach (Type type in walker.Types)
        {
            Add(type);
        }

        return assemblies;

        void Add(Type? type)
        {
            if (type != null && types.Add(type))
            {
                assemblies.Add(type.Assembly);
                Add(type.BaseType);
                Add(type.GetElementType());
                Array.ForEach(type.GenericTypeArguments, Add);
            }
        }
    }

    private static bool IsConfiguration(Type type) =>
        type.Namespace is ConfigurationSurrogates.Configuration or ConfigurationSurrogates.Options;
}
