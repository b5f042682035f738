using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>A static field, or a member of the object in another such place, as in <c>Settings.Current.Rate</c>.</summary>
/// <param name="Member">A field, or the Value of a Lazy, an AsyncLocal or a ThreadLocal.</param>
/// <param name="Parent">Where the object that has the member lies; null for a static field.</param>
/// <param name="Owner">The exact type of that object on the client.</param>
internal sealed record StaticPlace(MemberInfo Member, StaticPlace? Parent = null, Type? Owner = null)
{
    /// <summary>Whether each thread or flow of execution has a value of its own here.</summary>
    public bool IsPerThread =>
        Parent is null ? Member.IsDefined(typeof(ThreadStaticAttribute), inherit: false) : Parent.IsPerThread || IsPerThreadHolder(Owner!);

    /// <summary>Tells it from all other places, in every process.</summary>
    public string Key => $"{Parent?.Key ?? PortableTypeNames.Of(Member.DeclaringType!)}/{Member.Name}";

    public static bool IsPerThreadHolder(Type type) =>
        type.DefinitionName() is "System.Threading.AsyncLocal`1" or "System.Threading.ThreadLocal`1";

    public object? Get() => Member is FieldInfo field ? field.GetValue(OwnerHere()) : ((PropertyInfo)Member).GetValue(OwnerHere());

    public void Set(object? value)
    {
        switch (Member)
        {
            case FieldInfo { IsStatic: true, IsInitOnly: true } field:
                SetReadOnly(field, value);
                break;
            case FieldInfo field:
                field.SetValue(OwnerHere(), value);
                break;
            default:
                ((PropertyInfo)Member).SetValue(OwnerHere(), value);
                break;
        }
    }

    public override string ToString() =>
        $"{Parent?.ToString() ?? Member.DeclaringType!.Display()}.{(Member as FieldInfo)?.SourceName() ?? Member.Name}";

    // Reflection refuses this, since optimized code may have the old value built in. Here no code that reads the field has run yet, or
    // else the new value is a copy of the same object, of which only the class and the length can have been built in.
    private static void SetReadOnly(FieldInfo field, object? value)
    {
        RuntimeHelpers.RunClassConstructor(field.DeclaringType!.TypeHandle);
        var setter = new DynamicMethod($"Set {field.Name}", null, [typeof(object)], typeof(StaticPlace).Module, skipVisibility: true);
        ILGenerator il = setter.GetILGenerator();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Unbox_Any, field.FieldType);
        il.Emit(OpCodes.Stsfld, field);
        il.Emit(OpCodes.Ret);
        setter.CreateDelegate<Action<object?>>()(value);
    }

    /// <summary>The object that has the member in this process. If there is none, an empty one is put there.</summary>
    private object? OwnerHere()
    {
        object? owner = Parent?.Get();
        if (Parent is not null && owner?.GetType() != Owner)
        {
            Parent.Set(
                owner = IsPerThreadHolder(Owner!) ? Activator.CreateInstance(Owner!) : RuntimeHelpers.GetUninitializedObject(Owner!)
            );
        }

        return owner;
    }
}

/// <summary>What the client has in a place.</summary>
internal sealed record StaticValue(StaticPlace Place, object? Value);
