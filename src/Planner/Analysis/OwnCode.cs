using System.Collections.Concurrent;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace DryadNet.Planner.Analysis;

/// <summary>Tells the program's own assemblies, whose IL the analysis reads, from .NET, DryadNet and NuGet packages.</summary>
internal static class OwnCode
{
    private static readonly MemberCache<Assembly, StrongBox<bool>> Own = new(assembly => new(Decide(assembly)));
    private static readonly MemberCache<Assembly, Type[]> Declared = new(LoadTypes);
    private static readonly TypeCache<Type[]> Derived = new(FindSubtypes);

    private static readonly Lazy<string> Dependencies = new(() =>
        (AppContext.GetData("APP_CONTEXT_DEPS_FILES") as string)?.Split(';')[0] is { } path && File.Exists(path)
            ? File.ReadAllText(path)
            : ""
    );

    public static bool IsOwn(this MemberInfo member) =>
        (member as Type ?? member.DeclaringType) is { HasElementType: false, IsGenericParameter: false } type && IsOwn(type.Assembly);

    /// <summary>Whether it comes from a NuGet package that is no part of .NET or DryadNet.</summary>
    public static bool IsOfPackage(this Type type) => !IsOwn(type.Assembly) && !IsPlatform(type.Assembly);

    /// <summary>The program's own assemblies that are loaded, and that of the type.</summary>
    public static IEnumerable<Assembly> AssembliesAround(Type type) =>
        AppDomain
            .CurrentDomain.GetAssemblies()
            .Where(assembly => assembly == type.Assembly || (!assembly.IsCollectible && IsOwn(assembly)));

    /// <summary>Those that the program declared, which are not generic.</summary>
    public static Type[] TypesOf(Assembly assembly) => Declared[assembly];

    /// <summary>The program's own concrete types that a variable of this type can hold.</summary>
    public static Type[] Subtypes(Type type) => Derived[type];

    /// <summary>What a virtual call runs on an object of exactly this type.</summary>
    public static MethodInfo Implementation(Type type, MethodInfo method)
    {
        MethodInfo? found;
        if (method.DeclaringType!.IsInterface)
        {
            if (
                type.IsInterface
                || type.IsArray
                || type.IsGenericParameter
                || Array.IndexOf(type.GetInterfaces(), method.DeclaringType) < 0
            )
            {
                return method;
            }

            InterfaceMapping map = type.GetInterfaceMap(method.DeclaringType);
            found = map.TargetMethods.ElementAtOrDefault(Array.FindIndex(map.InterfaceMethods, method.HasSameMetadataDefinitionAs));
        }
        else
        {
            MethodInfo root = method.GetBaseDefinition();
            found = type.Lineage()
                .SelectMany(level => level.GetMethods(TypeFacts.DeclaredInstance))
                .FirstOrDefault(own => own.Name == method.Name && own.GetBaseDefinition().HasSameMetadataDefinitionAs(root));
        }

        return found is { IsGenericMethodDefinition: true } && method.IsConstructedGenericMethod
            ? found.MakeGenericMethod(method.GetGenericArguments())
            : found ?? method;
    }

    /// <summary>The instructions of one of the program's methods, each with the member that it names. Null if they cannot be read.</summary>
    public static Step[]? Read(MethodBase method)
    {
        // A generic method can call ever deeper forms of itself.
        const int MostNesting = 8;
        if (
            !method.IsOwn()
            || method.DeclaringType!.Nesting() > MostNesting
            || (method.IsGenericMethod && method.GetGenericArguments().Any(argument => argument.Nesting() > MostNesting))
        )
        {
            return null;
        }

        try
        {
            return Instruction.Decode(method)?.ConvertAll(code => new Step(code, code.NamesMember ? code.Member(method) : null)).ToArray();
        }
        catch (Exception error) when (error is IOException or TypeLoadException or MissingMemberException or BadImageFormatException)
        {
            // It needs an assembly that the program lacks, so it cannot run either.
            return null;
        }
    }

    private static bool IsOwn(Assembly assembly) => Own[assembly].Value;

    // The deps.json of a program lists a package's assembly with its folder, as in lib/net8.0/Dapper.dll, and a project's without.
    private static bool Decide(Assembly assembly) =>
        assembly == Assembly.GetEntryAssembly()
        || (!IsPlatform(assembly) && !Dependencies.Value.Contains($"/{NameOf(assembly)}.dll\"", StringComparison.Ordinal));

    private static bool IsPlatform(Assembly assembly) =>
        assembly.IsDynamic
        || NameOf(assembly).Split('.') switch
        {
            ["System" or "Microsoft" or "netstandard" or "mscorlib", ..] or ["FSharp", "Core"] or ["DryadNet"] => true,
            ["DryadNet", "Generated", ..] => true,
            ["DryadNet", "Abstractions" or "Vertex" or "Storage" or "Planner" or "JobManager" or "Coordination" or "Execution"] => true,
            ["DryadNet", "Protocol" or "VertexHost" or "Cluster"] => true,
            _ => false,
        };

    private static string NameOf(Assembly assembly) => assembly.FullName!.Split(',')[0];

    private static Type[] LoadTypes(Assembly assembly)
    {
        Type?[] types;
        try
        {
            types = assembly.GetTypes();
        }
        catch (ReflectionTypeLoadException partial)
        {
            types = partial.Types;
        }

        return
        [
            .. types.OfType<Type>().Where(type => !type.ContainsGenericParameters && !type.Name.StartsWith("<>", StringComparison.Ordinal)),
        ];
    }

    private static Type[] FindSubtypes(Type type) =>
        type.IsSealed
            ? [type]
            :
            [
                .. AssembliesAround(type)
                    .SelectMany(TypesOf)
                    .Append(type)
                    .Distinct()
                    .Where(own => !own.IsAbstract && type.IsAssignableFrom(own)),
            ];
}

/// <summary>An instruction, and the member that its token stands for.</summary>
internal sealed record Step(Instruction Instruction, MemberInfo? Member);

/// <summary>Remembers something about each method or assembly, without keeping a collectible one from unloading.</summary>
internal sealed class MemberCache<TKey, TValue>(Func<TKey, TValue> compute)
    where TKey : class
    where TValue : class?
{
    private readonly ConcurrentDictionary<TKey, TValue> _lasting = [];
    private readonly ConditionalWeakTable<TKey, TValue> _collectible = [];

    public TValue this[TKey key] =>
        _lasting.TryGetValue(key, out TValue? known) ? known
        : key is MemberInfo { IsCollectible: true } or Assembly { IsCollectible: true } ? _collectible.GetOrAdd(key, compute)
        : _lasting.GetOrAdd(key, compute);
}
