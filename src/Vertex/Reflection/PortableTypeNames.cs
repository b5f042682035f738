using System.Collections.Concurrent;
using System.Reflection;
using System.Runtime.Loader;

namespace DryadNet.Vertex;

/// <summary>Names types for other processes: no versions or keys, and no assembly for the core library.</summary>
internal static class PortableTypeNames
{
    private const char Duplicate = '\n';

    private static readonly ConcurrentDictionary<string, WeakReference<Type>> Types = new(StringComparer.Ordinal);
    private static readonly TypeCache<string> Names = new(Register);

    public static string Of(Type type) => Names[type];

    public static Type Resolve(ReadOnlySpan<char> name)
    {
        if (
            Types.GetAlternateLookup<ReadOnlySpan<char>>().TryGetValue(name, out WeakReference<Type>? known)
            && known.TryGetTarget(out Type? type)
        )
        {
            return type;
        }

        string text = name.ToString();
        try
        {
            type = Type.GetType(text.Split(Duplicate)[0], Load, typeResolver: null, throwOnError: true)!;
        }
        catch (Exception error) when (error is TypeLoadException or IOException or ArgumentException)
        {
            throw new DryadException(
                $"A value has the type '{text}', which this process cannot load. "
                    + "Reference its assembly from the program that runs the query.",
                error
            );
        }

        Types[text] = new WeakReference<Type>(type);
        return type;
    }

    public static Assembly Load(AssemblyName name)
    {
        AssemblyLoadContext home = AssemblyLoadContext.GetLoadContext(typeof(PortableTypeNames).Assembly)!;
        try
        {
            return home.LoadFromAssemblyName(name);
        }
        catch (FileNotFoundException)
            when (Array.FindLast(AppDomain.CurrentDomain.GetAssemblies(), one => one.GetName().Name == name.Name) is { } loaded)
        {
            // Generated code and plug-ins have load contexts of their own.
            return loaded;
        }
    }

    // Load contexts can hold several types of one name. A suffix, which other processes ignore, keeps them apart in this one.
    private static string Register(Type type)
    {
        lock (Types)
        {
            string name = Qualified(type);
            while (Types.TryGetValue(name, out WeakReference<Type>? known) && known.TryGetTarget(out Type? other) && other != type)
            {
                name += Duplicate;
            }

            Types[name] = new WeakReference<Type>(type);
            return name;
        }
    }

    private static string Qualified(Type type) =>
        type.Assembly == typeof(object).Assembly
            ? Bare(type)
            : $"{Bare(type)},{new AssemblyName { Name = type.Assembly.GetName().Name }.FullName}";

    private static string Bare(Type type) =>
        type switch
        {
            { HasElementType: true } => Bare(type.GetElementType()!) + type.Name[type.GetElementType()!.Name.Length..],
            { IsConstructedGenericType: true } =>
                $"{type.DefinitionName()}[{string.Join(',', type.GenericTypeArguments.Select(one => $"[{Qualified(one)}]"))}]",
            _ => type.FullName
                ?? throw new DryadException($"The type parameter {type.Name} has no name by which another process could find it."),
        };
}
